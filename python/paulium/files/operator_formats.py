"""The table of readers, and which of them a file is for."""

from __future__ import annotations

import csv
import io
import itertools
import os
import re
import warnings
from collections.abc import Callable
from typing import Any

from paulium import _checks, _core
from paulium.files import operator_lines as lines
from paulium.files.operator_json import read_json
from paulium.files.operator_notes import is_part
from paulium.files.operator_printed import read_pairs, read_printed_sum, read_qiskit
from paulium.files.operator_terms import DENSE, FLAGS, Terms, choose, is_label, is_number
from paulium.files.text import Opener, open_file, read_bytes, text_of
from paulium.runtime.ranks import as_comm, together

QUBIT_ORDERS = ("left", "right")
_SET_ORDER = 'set qubit_order to "left", or to "right" for labels from Qiskit (--qubit-order)'
_SAVED = b"PAULIUM\n"
_UNREAD = {
    _SAVED: "a saved sum in a pipe or in gzip: give the file as `save` wrote it",
    b"PK\x03\x04": "a zip or npz archive: unpack it, or load it with NumPy and see from_arrays",
    b"\x93NUMPY": "an npy file: load it with NumPy, and see from_matrix and from_arrays",
    b"\x80": "a pickle, which can run code: load it yourself",
}


def _read_hdf5(data: bytes, key: str | None) -> Terms:
    """HamLib's layout: each operator is a dataset of OpenFermion text."""
    h5py, items = _checks.extra("h5py", "hdf5"), {}
    try:
        with h5py.File(io.BytesIO(data)) as file:
            # This follows no link, and so stays in the file.
            file.visititems(lambda name, item: items.update({name: item}))
            items = {n: d for n, d in items.items() if hasattr(d, "shape") and not d.external}
            texts = [n for n, d in items.items() if d.dtype.kind in "OS" and d.shape == ()]
            texts = [n for n in texts if key or any(lines.body(text_of(items[n][()])))]
            item = items[choose(texts, key and key.lstrip("./"), "/")]
            beside = [*file.attrs, *item.parent.attrs, *item.attrs, *(items.keys() - texts)]
            text = text_of(item[()])
    except (OSError, KeyError, RuntimeError, TypeError) as error:
        raise ValueError(f"this is no sound HDF5 file: {error}") from None
    for name in filter(is_part, beside):
        raise ValueError(f"{name!r} may belong to the operator: work it into the terms")
    return read_printed_sum(text)


# Each takes the text, and those of files with several operators take the key too.
FORMATS: dict[str, Callable[..., Terms | _core.PauliSum]] = {
    "lines": lines.read_lines,
    "alternating": lines.read_alternating,
    "paulium": lambda text: read_printed_sum(text, is_sum=True),
    **dict.fromkeys(["openfermion", "pennylane", "cirq"], read_printed_sum),
    "pairs": read_pairs,
    "qiskit": read_qiskit,
    "fcidump": lambda text: _core.parse_fcidump(text).hamiltonian,
    "csv": lines.read_csv,
    "json": read_json,
    "json-terms": lambda text, key: read_json(text, key, terms_alone=True),
    "hdf5": _read_hdf5,
}
_STARTS = {
    "qiskit": r"SparsePauliOp\(",
    "pairs": r"\[\s*\(|(?:\{|\[\s*\[)\s*'",
    "json": r'\{|\[\s*[\[{"]',
}


def _format_of(text: str) -> str | None:
    if re.fullmatch(r"\s*(?:(?:\{\s*\}|\[\s*\])\s*)?", text):
        raise ValueError("the file is empty, so it holds no operator")
    if re.match(r"(?:.*\n){0,20}?[ \t]*[&$]FCI\b", text, FLAGS):
        return "fcidump"
    first = [line.strip(lines.EMPTY_CELLS) for _, line in itertools.islice(lines.body(text), 2)]
    for name in (name for name in _STARTS if re.match(_STARTS[name], " ".join(first), FLAGS)):
        return name
    if lines.header_of(text):
        return "csv"
    return "alternating" if any(map(is_label, first)) and any(map(is_number, first)) else None


def _read_rows_or_sum(text: str) -> Terms:
    """A row such as `0.5 Z0` means the same in a sum. One such as `Z0 -0.5` rules a sum out."""
    is_product = re.compile(r"(?i)[+-]?(?:[\d.]+(?:[ed][+-]?\d+)?j?|\([^,)]*\))[ *]+[a-z\[]").match
    try:
        return lines.read_lines(text)
    except ValueError:
        if any(not is_product(line) and lines.row_of(line) for _, line in lines.body(text)):
            raise
    return read_printed_sum(text)


def _read(data: bytes, key: str | None, format: str | None) -> Terms | _core.PauliSum:
    for start in filter(data.startswith, _UNREAD):
        raise ValueError(f"this is {_UNREAD[start]}")
    if format == "hdf5" or data.startswith(b"\x89HDF"):
        return _read_hdf5(data, key)
    text = text_of(data).replace("−", "-")
    del data
    if (format := format or _format_of(text)) in ("csv", "json", "json-terms"):
        return FORMATS[format](text, key)
    choose([""], key)
    return FORMATS[format](text) if format else _read_rows_or_sum(text)


def is_saved_sum(path: str | os.PathLike[str]) -> bool:
    # A look into a pipe would use up its first bytes.
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(8) == _SAVED


def read_sum(
    path: str | os.PathLike[str],
    qubit_order: str | None,
    key: str | None,
    format: str | None,
    comm: Any = None,
    opener: Opener = open_file,
) -> tuple[_core.PauliSum, str | None]:
    """The operator, and the order of its dense labels. Only a saved sum is spread over `comm`."""
    path = _checks.path("path", path)
    if qubit_order is not None and qubit_order not in QUBIT_ORDERS:
        raise ValueError(f'qubit_order must be "left" or "right", not {qubit_order!r}')
    if format is not None and format not in list(FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    if key is not None and not isinstance(key, str):
        raise _checks.wrong_type("key", "text", key)
    if is_saved_sum(path):
        if key is not None or format is not None:
            raise ValueError(f"{path}: this is a saved sum, so it takes no key and no format")
        with together(group := as_comm(comm)):
            return _core.PauliSum.load(path, group), None
    try:
        terms = _read(read_bytes(path, opener), key, format)
        if not isinstance(terms, Terms):
            return terms, None
        if not terms.parts:
            choose([], key)
        is_dense = any(map(DENSE.search, terms.parts.values()))
        order = (qubit_order or terms.order or "left") if is_dense else None
        for claim, side in terms.claims.items() if is_dense else ():
            if side not in (None, order) or not (qubit_order or terms.order):
                raise ValueError(f"{claim}: {_SET_ORDER}")
        operator = terms.build(order)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    if is_dense and not (qubit_order or terms.order):
        message = f"{path}: dense labels were read with qubit 0 on the left: {_SET_ORDER}"
        warnings.warn(message, stacklevel=3)
    return operator, order
