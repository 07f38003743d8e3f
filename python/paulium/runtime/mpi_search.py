"""Finds the MPI libraries of this machine. It starts none, and keeps their symbols private."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The libraries of a family share a binary interface. Each has a symbol that tells it apart.
FAMILIES = {"openmpi": "ompi_mpi_comm_world", "mpich": "MPIR_Dup_fn"}
_FILE = "lib{}.{}.dylib" if sys.platform == "darwin" else "lib{}.so.{}"
_FILES = {
    "openmpi": [_FILE.format("mpi", 40)],
    "mpich": [_FILE.format("mpi", 12), _FILE.format("mpich", 12)],
}
_LAUNCHERS = re.compile(r"mpiexec.*|mpirun.*|hydra_pmi_proxy|orte(d|run)|prte(d|run)?")
_VERSION_BYTES = 8192


@dataclass(frozen=True)
class Library:
    family: str
    path: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} in {self.path}"


def short_name(version: str) -> str:
    """The vendor and version in what MPI_Get_library_version says."""
    return " ".join(re.split("[,\n\0]", version)[0].replace("\t", "").split())


def identify(file: str | None) -> Library:
    """The MPI library that a file is or links to, or with None the one that the process shares.

    Raises OSError if there is no back end for it.
    """
    handle = ctypes.CDLL(file, os.RTLD_LOCAL)
    if not hasattr(handle, "MPI_Get_library_version"):
        raise OSError(f"{file} is not an MPI library")
    text = ctypes.create_string_buffer(_VERSION_BYTES)
    handle.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    name = short_name(text.value.decode(errors="replace"))
    # A Dl_info is four pointers, and the first is the file's name.
    info = (ctypes.c_char_p * 4)()
    ctypes.CDLL(None).dladdr(handle.MPI_Get_library_version, info)
    path = os.fsdecode(info[0] or b"")
    for family, symbol in FAMILIES.items():
        # libmpi_abi has the handles of the MPI 5 standard, whoever made it.
        if hasattr(handle, symbol) and "mpi_abi" not in Path(path).name:
            return Library(family, path, name)
    raise OSError(f"{path} ({name}) has the binary interface of neither Open MPI nor MPICH")


def search(families: Sequence[str]) -> Library:
    """The nearest library of these families. Raises OSError with the reason if none loads."""
    names = [name for family in families for name in _FILES[family]]
    prefixes = list(dict.fromkeys(_prefixes()))
    folders = ["lib", "lib64", f"lib/{sysconfig.get_config_var('MULTIARCH')}", "lib/release"]
    files = [p / folder / name for p in prefixes for folder in folders for name in names]
    faults = []
    for file in [*(str(file) for file in files if file.exists()), *names]:
        try:
            library = identify(file)
        except OSError as error:
            if not str(error).startswith((f"{file}: cannot open", f"dlopen({file},")):
                faults.append(str(error) if file in str(error) else f"{file}: {error}")
            continue
        if library.family in families:
            return library
    places = ", ".join(map(str, prefixes))
    absent = f"no {' or '.join(names)} under {places}, or on the library path"
    raise OSError("; ".join(dict.fromkeys(faults)) or absent)


def _prefixes() -> Iterator[Path]:
    for program in _ancestors():
        if _LAUNCHERS.fullmatch(program.name):
            yield program.parent.parent
    yield Path(sys.prefix)
    if mpiexec := shutil.which("mpiexec"):
        yield Path(mpiexec).resolve().parent.parent


def _ancestors() -> Iterator[Path]:
    """The programs that started this process, as far as the system tells."""
    pid = os.getppid()
    with suppress(OSError):
        while pid > 1:
            yield Path(f"/proc/{pid}/exe").readlink()
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
