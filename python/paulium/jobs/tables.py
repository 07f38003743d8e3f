"""The tables of a job file, whose errors name their keys in full."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from paulium import _checks

_KINDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
    list: "a list",
}


class Table:
    def __init__(self, name: str, entries: dict[str, Any]) -> None:
        self.name = name
        self.entries = entries

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def full(self, key: str) -> str:
        return f"{self.name}.{key}" if self.name else key

    def allow(self, keys: Collection[str]) -> None:
        for key in self.entries:
            if key not in keys:
                hint = _checks.suggestion(key, keys) if keys else "there are none here"
                raise ValueError(f"unknown key {self.full(key)!r}: {hint}")

    def get(self, key: str, kind: type | tuple[type, ...], default: Any = ...) -> Any:
        if key not in self.entries:
            if default is ...:
                raise ValueError(f"the key {self.full(key)!r} is missing")
            return default
        return checked(self.full(key), self.entries[key], kind)

    def count(self, key: str, least: int, default: Any = ...) -> int:
        return _checks.count(self.full(key), self.get(key, int, default), least)

    def numbers(self, key: str, default: Any = ...) -> Any:
        """A number, or a list of numbers or of such lists. They are finite."""
        value = self.get(key, (float, list), default)
        waiting = [value] if key in self else []
        while waiting:
            if isinstance(entry := waiting.pop(), list):
                waiting += entry
            elif not math.isfinite(checked(f"each entry of {self.full(key)}", entry, float)):
                raise ValueError(f"{self.full(key)} must be finite, not {entry}")
        return value

    def choice(self, key: str, known: Collection[str], default: Any = ...) -> str:
        value: str = self.get(key, str, default)
        if key in self and value not in known:
            raise ValueError(
                f"unknown {self.full(key)} {value!r}: {_checks.suggestion(value, known)}"
            )
        return value

    def table(self, key: str, default: Any = ...) -> Table:
        return Table(self.full(key), self.get(key, dict, default))


def checked(name: str, value: Any, kind: type | tuple[type, ...]) -> Any:
    kinds = kind if isinstance(kind, tuple) else (kind,)
    if type(value) not in kinds and not (type(value) is int and float in kinds):
        wanted = " or ".join(_KINDS[each] for each in kinds)
        raise ValueError(f"{name} must be {wanted}, not {value!r:.40}")
    return value


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Puts the key in front of a refusal that does not have it."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        if hasattr(error, "rank"):
            error.args = (f"{key}: {error}",)
            raise
        raise ValueError(error if str(error).startswith(key) else f"{key}: {error}") from None
