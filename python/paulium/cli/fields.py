"""Results as JSON can hold them."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np


def fields_of(result: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(result) if field.name != "operator")
    return {name: plain(getattr(result, name)) for name in names}


def plain(value: Any) -> Any:
    """A number that is not real becomes [real, imaginary], and one that is not finite None."""
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, complex):
        return [plain(value.real), plain(value.imag)]
    return None if isinstance(value, float) and not math.isfinite(value) else value
