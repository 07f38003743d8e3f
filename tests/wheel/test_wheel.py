"""The installed wheel under two MPI libraries. tests/scripts/wheel.sh sets this up."""

import importlib.metadata
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import paulium as pm
from support import ENVIRONMENT

MPICH = Path(os.environ["MPICH_PREFIX"])
LAUNCHERS = {"openmpi": "/usr/bin/mpiexec.openmpi", "mpich": MPICH / "bin/mpiexec"}
NAMES = {"openmpi": "Open MPI", "mpich": "MPICH"}
# mpi4py does not look beside the launcher.
FOR_MPI4PY = {"openmpi": {}, "mpich": {"MPI4PY_LIBMPI": str(MPICH / "lib")}}
each_family = pytest.mark.parametrize("family", LAUNCHERS)

PRELUDE = """
import hashlib, sys
from support import bits, kicked_ising, pm
def digest(comm):
    result = pm.propagate("Z62", kicked_ising(0.7, 7), threshold=1e-4, comm=comm)
    assert result.stats.ranks == (comm.size if comm else 1)
    return hashlib.sha256(bits(result.operator.gather())).hexdigest()
"""


def run(*arguments, family=None, status=0, warns=False, **variables):
    launcher = [LAUNCHERS[family], "-n", "3"] if family else []
    done = subprocess.run(
        [*launcher, sys.executable, *arguments],
        env=os.environ | ENVIRONMENT | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout + done.stderr * warns


def info(**settings):
    return json.loads(run("-m", "paulium", "info", "--json", **settings))


@pytest.fixture(scope="module")
def alone():
    return run("-c", PRELUDE + "print(digest(None))").strip()


def test_it_says_that_it_has_no_gpu_back_end():
    with pytest.raises(ValueError, match="no GPU back end"):
        pm.propagate("Z0", pm.Circuit(1), device="cuda")


def test_it_brings_its_onetbb_and_the_licences():
    files = [str(file) for file in importlib.metadata.files("paulium")]
    assert any(file.startswith("paulium.libs/libtbb") for file in files)
    licences = {Path(file).stem for file in files if "/licenses/" in file}
    assert licences == {
        "LICENSE",
        "boost",
        "eigen",
        "fast_float",
        "nauty",
        "onetbb",
        "pybind11",
        "xsimd",
    }


def test_it_finds_a_symmetry_with_no_nauty_on_the_system():
    assert pm.find_symmetry(pm.models.ising(pm.lattices.square(5, periodic=True))).order == 200
    assert "nauty" not in Path("/proc/self/maps").read_text()


def test_its_libraries_share_no_symbol_with_the_process():
    libraries = sorted(Path(pm.__file__).parent.rglob("*.so"))
    listed = subprocess.check_output(["nm", "-D", "--defined-only", "-j", *libraries], text=True)
    assert listed.split() == ["PyInit__core", "paulium_mpi_library", "paulium_mpi_library"]


def test_its_libraries_look_in_no_folder_of_the_build():
    libraries = Path(pm.__file__).parents[1].glob("paulium*/**/*.so*")
    listed = subprocess.check_output(["readelf", "-d", *libraries], text=True)
    assert re.findall(r"PATH.*\[(.*)\]", listed) == ["$ORIGIN/../paulium.libs"]


def test_a_process_alone_loads_no_mpi():
    code = "digest(pm.world()); print(open('/proc/self/maps').read())"
    maps = run("-c", PRELUDE + code)
    assert "paulium.libs/libtbb" in maps
    assert "libmpi" not in maps


@each_family
def test_the_launcher_chooses_and_the_bits_are_the_same(family, alone):
    facts = info(family=family)
    assert (facts["ranks"], facts["mpi"].startswith(NAMES[family])) == (3, True)
    assert "launcher" in facts["mpi_choice"]
    assert run("-c", PRELUDE + "print(digest(pm.world()))", family=family).count(alone) == 3


@each_family
@pytest.mark.parametrize("first", ["mpi4py", "paulium"])
def test_communicators_from_mpi4py(family, first, alone):
    code = """
from mpi4py import MPI
print(digest(MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank // 2)), digest(MPI.COMM_WORLD))
"""
    start, variables = ("", FOR_MPI4PY[family]) if first == "mpi4py" else ("pm.world()", {})
    assert run("-c", PRELUDE + start + code, family=family, **variables).count(alone) == 6


@each_family
def test_mpi4py_chooses_where_there_is_no_launcher(family, alone):
    code = """
pm.world()
from mpi4py import MPI
print(digest(MPI.COMM_SELF), pm._core.mpi_library())
"""
    assert f"{alone} {NAMES[family]}" in run("-c", PRELUDE + code, **FOR_MPI4PY[family])


@each_family
def test_an_error_crosses_from_the_back_end(family):
    code = """
import mpi4py
mpi4py.rc.thread_level = "single"
from mpi4py import MPI
try:
    pm.world()
except RuntimeError as error:
    print(error)
"""
    out = run("-c", PRELUDE + code, family=family, **FOR_MPI4PY[family])
    assert out.count("without thread support") == 3


@each_family
def test_an_uncaught_exception_ends_the_job(family):
    code = "world = pm.world()\nassert world.rank != 1, 'on purpose'\nworld.barrier()"
    assert "rank 1 ends the job" in run("-c", PRELUDE + code, family=family, status=1)


def test_info_tells_what_it_found_and_what_it_missed():
    facts = info()
    assert facts["openmpi"].startswith(facts["mpi"] + " in /")
    assert facts["mpich"].startswith("did not load: no libmpi.so.12 or libmpich.so.12 under")
    facts = info(PATH=f"{MPICH}/bin")
    assert facts["mpich"] == f"{facts['mpi']} in {MPICH}/lib/libmpi.so.12"
    assert facts["openmpi"].startswith("Open MPI")


def test_info_tells_why_a_library_is_broken(tmp_path):
    (tmp_path / "libmpi.so.12").write_text("not a library")
    assert "libmpi.so.12: file too short" in info(LD_LIBRARY_PATH=str(tmp_path))["mpich"]


@pytest.mark.parametrize(
    ("value", "name"),
    [("MPICH", "MPICH"), ("openmpi", "Open MPI"), (f"{MPICH}/lib/libmpi.so.12", "MPICH")],
)
def test_the_variable_overrides(value, name):
    facts = info(PAULIUM_MPI=value, PATH=f"{MPICH}/bin")
    assert facts["mpi"].startswith(name)
    assert facts["mpi_choice"].endswith("by PAULIUM_MPI")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("none", "PAULIUM_MPI is none"),
        ("intel", "must be openmpi, mpich, none or an MPI library"),
        ("libm.so.6", "not an MPI library"),
        ("openmpi", "libmpi.so.40, chosen by PAULIUM_MPI"),
    ],
)
def test_ranks_never_repeat_the_work_in_silence(value, cause):
    assert cause in run("-m", "paulium", "demo", family="mpich", status=2, PAULIUM_MPI=value)


@pytest.mark.parametrize("value", ["mpich", f"{MPICH}/lib/libmpi.so.12"])
def test_a_second_library_is_refused_beside_that_of_mpi4py(value):
    code = "from mpi4py import MPI\ndigest(MPI.COMM_SELF)"
    assert "but mpi4py uses Open MPI" in run("-c", PRELUDE + code, status=1, PAULIUM_MPI=value)


def test_a_split_communicator_under_the_wrong_launcher_is_not_silent():
    code = "from mpi4py import MPI\ndigest(MPI.COMM_WORLD.Split(0))"
    printed = run("-c", PRELUDE + code, family="mpich", warns=True)
    assert printed.count("mpi4py's MPI sees this process alone") == 3


def test_a_library_that_the_program_has_loaded_wins():
    code = "import ctypes\nctypes.CDLL('libmpi.so.40', ctypes.RTLD_GLOBAL)\npm.world()"
    assert "use the mpiexec of Open MPI" in run("-c", PRELUDE + code, family="mpich", status=1)
