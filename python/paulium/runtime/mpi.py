"""Chooses and loads one of a wheel's MPI back ends. A source build has none: it links its MPI."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

from paulium import _core
from paulium.runtime.mpi_search import FAMILIES, Library, identify, search, short_name

BACK_ENDS = {
    family: file
    for family in FAMILIES
    if (file := Path(_core.__file__).parent / f"back-ends/libpaulium_{family}.so").exists()
}

# The library in use, and what chose it.
_loaded: tuple[Library, str] | None = None
# Why none loaded, in a process that went on alone.
_fault = ""


def load_if_wanted() -> None:
    """Load a back end, unless nothing hints at MPI: starting one needlessly can end the process.

    Raises RuntimeError if none loads, where this process could not do its work alone.
    """
    global _fault
    launch = _core.Launch()
    asked = _override() not in ("", "none") or "mpi4py.MPI" in sys.modules
    if not BACK_ENDS or _loaded or not (asked or launch.ranks or launch.rank is not None):
        return
    try:
        _load()
        return
    except OSError as error:
        _fault = f"Paulium could not load MPI: {error}"
    if asked:
        raise RuntimeError(_fault)
    if not _override():
        _fault += ". Install Open MPI or MPICH, or set PAULIUM_MPI to the path of libmpi"
    launch.require_no_peers(_fault)


def explanation() -> str:
    """A sentence to add to a message that MPI sees a rank alone. It is empty in a source build."""
    if _loaded:
        return f" Paulium uses {_loaded[0].path}, chosen by {_loaded[1]}."
    return f" {_fault}." if _fault else ""


def report() -> dict[str, str]:
    """For `paulium info`: the MPI library, and for a wheel what became of each family."""
    if not BACK_ENDS:
        return {"mpi": short_name(_core.mpi_library())}
    # Beside an MPI that runs, even opening another is not safe.
    found = {family: "not tried" if _loaded else _describe(family) for family in BACK_ENDS}
    try:
        library, reason = _loaded or _load()
    except OSError as error:
        return {"mpi": "none", **({"mpi_choice": str(error)} if _override() else {}), **found}
    found[library.family] = str(library)
    return {"mpi": library.name, "mpi_choice": f"{library.family}, by {reason}", **found}


def _describe(family: str) -> str:
    try:
        return str(search([family]))
    except OSError as error:
        return f"did not load: {error}"


def _override() -> str:
    value = os.environ.get("PAULIUM_MPI", "")
    return value.lower() if value.lower() in ("none", *FAMILIES) else value


def _in_process() -> tuple[Library, str] | None:
    """A library that someone else has loaded. A back end would call it, whichever was meant."""
    if mpi4py := sys.modules.get("mpi4py.MPI"):
        return identify(str(mpi4py.__file__)), "mpi4py"
    if hasattr(ctypes.CDLL(None), "MPI_Init"):
        return identify(None), "another part of the program"
    return None


def _overridden(override: str, present: tuple[Library, str] | None) -> Library:
    if override == "none":
        raise OSError("PAULIUM_MPI is none")
    if present:
        library, reason = present
        if override != library.family and Path(override).resolve() != Path(library.path).resolve():
            raise OSError(f"PAULIUM_MPI is {override}, but {reason} uses {library}")
        return library
    if override in FAMILIES:
        return search([override])
    try:
        return identify(override)
    except OSError as error:
        raise OSError(
            f"PAULIUM_MPI must be openmpi, mpich, none or an MPI library: {error}"
        ) from None


def _choose() -> tuple[Library, str]:
    present = _in_process()
    if override := _override():
        return _overridden(override, present), "PAULIUM_MPI"
    if present:
        return present
    if (launch := _core.Launch()).families:
        return search(launch.families), f"the launcher's {launch.family_variable}"
    return search(list(BACK_ENDS)), "default, if a launcher names no family"


def _load() -> tuple[Library, str]:
    global _loaded
    library, reason = _choose()
    # A back end names no library, so it works with any of its family, under any file name.
    ctypes.CDLL(library.path, os.RTLD_GLOBAL)
    try:
        _core.load_mpi_back_end(str(BACK_ENDS[library.family]))
    except RuntimeError as error:
        raise OSError(f"{library} does not fit its back end: {error}") from None
    _loaded = library, reason
    return _loaded
