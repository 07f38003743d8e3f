"""The engine's table of options, and their translation from Python's values."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from paulium import _checks, _core
from paulium.operators.symmetry import raw_symmetry
from paulium.runtime import rules


class Option(NamedTuple):
    """See `OptionInfo` in C++."""

    kind: str
    meaning: str
    calls: list[str]
    needs: str


_ONLY_IN_CPP = ("checkpoint_token", "stop_token", "check_only")
OPTIONS = {name: Option(*row) for name, *row in _core.option_table() if name not in _ONLY_IN_CPP}
# Those that a flag or a job file can give.
WRITTEN = {name: option for name, option in OPTIONS.items() if option.kind != "code"}


def _size(name: str, size: Any) -> int | None:
    if isinstance(size, str):
        found = re.fullmatch(r"\s*(\d*\.?\d+(?:e\d\d?)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
        if not found:
            raise _checks.refusal(name, f'must be a size such as "4GB" or "512MiB", not {size!r}')
        size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    if isinstance(size, float) and math.isfinite(size):
        size = int(size)
    return _checks.whole(name, size)


def _choice(kind: Any, name: str, value: Any) -> object:
    if not isinstance(value, str) or value not in kind.__members__:
        choices = " or ".join(f'"{choice}"' for choice in kind.__members__)
        raise _checks.refusal(name, f"must be {choices}, not {value!r}")
    return kind.__members__[value]


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _checks.wrong_type(name, "text", value)
    return value


_Reader = Callable[[str, Any], object]
_BY_KIND: dict[str, _Reader] = {
    "number": _checks.real,
    "seconds": _checks.real,
    "count": _checks.whole,
    "size": _size,
    "flag": _checks.flag,
    "folder": _checks.path,
}
_READERS: dict[str, _Reader] = {
    **{name: _BY_KIND[option.kind] for name, option in OPTIONS.items() if option.kind in _BY_KIND},
    "weight": lambda _, value: rules.weight_kind(value),
    "picture": functools.partial(_choice, _core.Picture),
    "basis": functools.partial(_choice, _core.Basis),
    "device": functools.partial(_choice, _core.Device),
    "symmetry": raw_symmetry,
    "seed": _checks.count,
    "threads": lambda name, value: min(_checks.count(name, value, 1), 2**31 - 1),
    "rule_name": _text,
}
_MAY_BE_NONE = {name for name in _READERS if getattr(_core.Options(), name, None) is None}
_MAY_BE_NONE |= {"spill", "checkpoint", "rule", "rule_name"}


def translate(given: Mapping[str, Any]) -> _core.Options:
    """All but `comm` and `progress`, which the caller sets."""
    options = _core.Options()
    for name, value in given.items():
        if name not in OPTIONS:
            raise TypeError(f"unknown option {name!r}: {_checks.suggestion(name, OPTIONS)}")
        if name in ("comm", "progress") or (value is None and name in _MAY_BE_NONE):
            continue
        if name == "rule":
            options.set_rule(rules.checked_function(name, value))
        else:
            setattr(options, name, _READERS[name](name, value))
    return options
