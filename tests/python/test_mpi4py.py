"""Communicators from mpi4py, under a real mpiexec."""

import pytest

from support import finish, start

pytest.importorskip("mpi4py")

JOB = """
circuit = pm.models.kicked_ising(pm.lattices.heavy_hex(), 0.4) * 5
alone = pm.expectation("Z62", circuit, threshold=1e-5).value
whole = pm.expectation("Z62", circuit, threshold=1e-5, comm=MPI.COMM_WORLD)
assert (whole.value, whole.stats.ranks) == (alone, 3)

rank = MPI.COMM_WORLD.rank
part = MPI.COMM_WORLD.Split(color=rank // 2, key=-rank)
label = "Z62" if rank < 2 else "Z0"
result = pm.propagate(label, circuit, threshold=1e-5, comm=part)
assert result.stats.ranks == part.size
assert result.operator.gather() == pm.propagate(label, circuit, threshold=1e-5).operator
assert part.allreduce(result.operator.local_size) == len(result.operator)
part.Free()
assert MPI.COMM_WORLD.allreduce(1) == 3
print("done")
"""


@pytest.mark.parametrize(
    "imports",
    [
        "from mpi4py import MPI; import paulium as pm",
        "import paulium as pm; from mpi4py import MPI",
        "import paulium as pm; pm.world(); from mpi4py import MPI",
    ],
    ids=["mpi4py first", "paulium first", "paulium starts MPI"],
)
def test_whole_and_split_communicators(imports):
    out, err = finish(start("-c", imports + JOB, ranks=3), timeout=60)
    assert out.count("done") == 3
    assert "Warning" not in err
