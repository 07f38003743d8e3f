"""Writes the table of options in circuits.md, from the engine's. A test checks that it has run."""

import re
from pathlib import Path

from paulium.runtime.option_table import OPTIONS, Option

_HEAD = "| Option | Meaning | Refused by |\n| --- | --- | --- |\n"
_GROUPS = {
    "solvers": ["evolve", "thermal", "lanczos", "moments", "trace_power"],
    "recordings": ["surrogate", "pool_gradients"],
    "products": ["multiply", "commutator", "anticommutator", "power"],
}
_CALLS = OPTIONS["max_memory"].calls


def _listed(calls: list[str]) -> str:
    groups = [name for name, members in _GROUPS.items() if set(members) <= set(calls)]
    grouped = [member for name in groups for member in _GROUPS[name]]
    return ", ".join([f"`{call}`" for call in calls if call not in grouped] + groups)


def _row(name: str, option: Option) -> str:
    takers = _listed([call for call in _CALLS if call in option.calls])
    others = _listed([call for call in _CALLS if call not in option.calls])
    needs = f". It needs `{option.needs}`" if option.needs else ""
    return f"| `{name}` | {option.meaning}{needs} | {min(others, f'all but {takers}', key=len)} |\n"


def table() -> str:
    return _HEAD + "".join(_row(name, option) for name, option in OPTIONS.items())


if __name__ == "__main__":
    page = Path(__file__).with_name("circuits.md")
    rows = re.compile(r"\| Option \|.*\n(\|.*\n)+")
    page.write_text(rows.sub(lambda _: table(), page.read_text()))
