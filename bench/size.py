"""The time for each term and stage, at 10 and at 200 million terms. It needs 9 GB."""

from runner import ours, table


def main() -> None:
    rows = []
    for scale in (0.56, 0.03, 0.56):
        run = ours("ising", 2, scale=scale, seconds=0)
        each = 1e9 * run["seconds"] / run["term_stages"]
        rows.append(
            [f"{run['terms']:,}", f"{run['seconds']:.3g}", f"{each:.0f}", f"{run['growth_mb']:.0f}"]
        )
    print(table(["Terms", "Seconds", "ns for each term and stage", "Growth MB"], rows))


if __name__ == "__main__":
    main()
