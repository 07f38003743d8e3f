"""What tells one rule from another, for checkpoints."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import sysconfig
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

# A value, and the attributes that the code which refers to it may read.
_Reference = tuple[Any, frozenset[str]]
_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


def fingerprint(function: Callable[..., object]) -> str:
    """A digest of the code and of the values that it can reach by name, the same in any process."""
    digest = hashlib.sha256()
    # It holds the values, so that no two get the same id.
    seen: dict[tuple[int, frozenset[str]], tuple[int, Any]] = {}
    waiting = deque[_Reference]([(function, frozenset())])
    while waiting:
        value, names = waiting.popleft()
        if (plain := _as_bytes(value)) is None:
            first = (id(value), names) not in seen
            number, _ = seen.setdefault((id(value), names), (len(seen), value))
            parts = list(_parts(value, names)) if first else []
            waiting.extend(parts)
            plain = f"{type(value).__qualname__} {number} {len(parts)}".encode()
        digest.update(hashlib.sha256(plain).digest())
    return digest.hexdigest()


def _as_bytes(value: Any) -> bytes | None:
    if value is None or isinstance(value, str | bytes | int | float | complex | range | np.generic):
        return repr(value).encode()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return f"{value.dtype} {value.shape}".encode() + value.tobytes()
    return None


def _parts(value: Any, names: frozenset[str]) -> Iterator[_Reference]:
    parts: Iterable[Any]
    if isinstance(value, types.MethodType):
        names |= _names_in(getattr(value.__func__, "__code__", None))
        parts = [value.__func__, value.__self__]
    elif isinstance(value, types.FunctionType):
        names = _names_in(value.__code__)
        parts = _function_parts(value, names)
    elif isinstance(value, functools.partial):
        names = _names_in(getattr(value.func, "__code__", None))
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, types.CodeType):
        parts = [value.co_code, value.co_consts, value.co_names]
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    elif isinstance(value, tuple | list | Mapping):
        parts = value.items() if isinstance(value, Mapping) else value
    else:
        parts = _attributes(value, names)
    return ((part, names) for part in parts)


def _names_in(code: Any) -> frozenset[str]:
    if not isinstance(code, types.CodeType):
        return frozenset()
    return frozenset(code.co_names).union(*map(_names_in, code.co_consts))


def _function_parts(function: types.FunctionType, names: frozenset[str]) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
    # The globals of installed packages have clocks and caches.
    if not function.__code__.co_filename.startswith(_INSTALLED):
        yield from (function.__globals__.get(name) for name in sorted(names))


def _attributes(value: Any, names: frozenset[str]) -> Iterator[Any]:
    """No property is run."""
    if callable(value):
        yield getattr(value, "__name__", None)
    if str(type(value).__module__).startswith("paulium"):
        with contextlib.suppress(TypeError, ValueError):  # Ranks and spread sums have no pickle.
            yield value.__reduce_ex__(2)[1:3]
        return
    is_instance = not isinstance(value, type | types.ModuleType)
    for name in sorted(names | {"__call__", "__wrapped__"}):
        found = inspect.getattr_static(value, name, None)
        if is_instance and isinstance(found, types.MemberDescriptorType):
            found = getattr(value, name, None)
        elif is_instance and isinstance(found, property | types.FunctionType):
            method = found.fget if isinstance(found, property) else found
            found = method and types.MethodType(method, value)
        if not isinstance(found, types.WrapperDescriptorType):
            yield found
