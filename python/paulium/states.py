"""The states in which expectation values are taken."""

from __future__ import annotations

from typing import TypeAlias

from paulium import _checks, _core

StateLike: TypeAlias = str


def as_state(state: StateLike) -> _core.State:
    if not isinstance(state, str):
        raise _checks.wrong_type("state", "a string over 01+-rl", state)
    return _core.State(state)
