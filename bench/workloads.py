"""The benchmarks, in terms that no engine owns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

# Letters, and the qubits that they act on.
String = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Propagation:
    """An observable, and rotations exp(-i angle P / 2) in circuit order. The state is all zeros."""

    qubits: int
    observable: String
    rotations: list[tuple[String, float]]
    threshold: float


def tilted_ising(side: int) -> Propagation:
    sites = range(side * side)
    step: list[tuple[String, float]] = []
    for site in sites:
        right = [site + 1] if (site + 1) % side else []
        down = [site + side] if site + side in sites else []
        step += [(("ZZ", (site, other)), 0.075) for other in right + down]
    step += [((letter, (site,)), 0.05) for letter in "ZX" for site in sites]
    centre = side // 2 * side + side // 2 - 1
    return Propagation(len(sites), ("ZZ", (centre, centre + 1)), step * 21, 1e-6)


WORKLOADS: dict[str, Callable[[], Propagation]] = {
    "ising": lambda: tilted_ising(12),
}
