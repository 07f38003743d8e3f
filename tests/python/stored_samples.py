"""The calls and objects behind `samples/`.

`python stored_samples.py FOLDER NAME...` writes the named checkpoints and a pickle of all objects,
with the Paulium that is installed. Do that with a release when a format gets a new version, and
leave the older samples as they are.
"""

import contextlib
import pickle
import sys
from pathlib import Path

import numpy as np

import paulium as pm

H = pm.models.ising(pm.lattices.chain(4, periodic=True), hx=1.05, hz=0.5)
FIELD = pm.PauliSum({f"X{q}": 1 for q in range(4)})
STEP = pm.Circuit(4).rx(0.3, range(4)).cz([(0, 1), (2, 3)]).ry(0.2, range(4)).cx((1, 2))
NOISY = STEP.copy().depolarize(0.01, 0).depolarize2(0.02, (1, 2)).dephase(0.03, 3)
NOISY.pauli_channel((0.01, 0.02, 0.03), 1).pauli_error(0.04, "X0 Z3").amplitude_damping(0.05, 2)
# Entries are written out, so that the digest does not depend on a linear algebra library.
TURN = np.array([[0.6, -0.8j], [-0.8j, 0.6]])
MIX = np.kron(TURN, np.eye(2))[[0, 1, 3, 2]]
MATRICES = STEP.copy().unitary(MIX, (2, 1)).kraus([0.6 * np.eye(2), 0.8 * TURN], 3).reset(0)
TUNED = STEP.copy().rzz(2 * pm.Parameter("a") + 0.1, (0, 3)).amplitude_damping(0.1, 1)
KICK = pm.Circuit(4).rz(0.3, 2)
INVERSE = STEP.copy().pauli_lindblad(["X0 Z1", "Y2"], [-0.01, 0.02])


def _gradient(**options):
    return pm.gradient("Z1 + 0.5 X2", TUNED * 3, parameters={"a": 0.2}, threshold=1e-3, **options)


# Each call, and the number of times that it was stopped before its checkpoint was kept.
CALLS = {
    "expectation": (lambda **o: pm.expectation("Z1", STEP * 3, "0+r1", max_weight=3, **o), 2),
    "expectations": (lambda **o: pm.expectations(["Z1", "X2"], STEP * 2, ["0", "+"], **o), 2),
    "converge": (lambda **o: pm.converge("Z1", STEP * 2, [1e-2, 1e-3, 1e-4], **o), 5),
    "noise": (lambda **o: pm.propagate("Z1 + 0.5j X2", NOISY * 3, threshold=1e-3, **o), 3),
    "matrices": (
        lambda **o: pm.propagate("Z1", MATRICES * 2, max_terms=40, picture="schrodinger", **o),
        3,
    ),
    "series": (lambda **o: pm.time_series("Z1", NOISY, 3, "0", ["Z1"], threshold=1e-3, **o), 4),
    "gradient-forward": (_gradient, 3),
    "gradient-backward": (_gradient, 7),
    "lanczos": (lambda **o: pm.lanczos(H, FIELD, 6, pm.Translation(4), threshold=0.01, **o), 3),
    "moments": (lambda **o: pm.moments(H, "X0", 5, max_terms=20, **o), 2),
    "trace_power": (lambda **o: pm.trace_power(H, 6, **o), 2),
    "evolve": (
        lambda **o: pm.evolve("X0", H, [0.1, 0.2, 1], ["0.1 Z1"], "+", ["X0"], threshold=1e-9, **o),
        3,
    ),
    "thermal": (lambda **o: pm.thermal(H, [0.2, 0.05], ["X0", H], threshold=1e-10, **o), 2),
    "thermal-default": (lambda **o: pm.thermal(H, [0.1], ["X0"], **o), 2),
    "profile": (lambda **o: pm.time_profile(["Z1", "X2"], STEP, 2, "+", **o), 6),
    "echo": (lambda **o: pm.echo("Z1", STEP * 2, KICK, [1e-2, 3e-3, 1e-3], 2, **o), 5),
    "otoc": (lambda **o: pm.otoc("Z1", STEP, 3, seeds=2, threshold=1e-2, **o), 4),
    "weights": (
        lambda **o: pm.propagate("Z1", STEP * 3, max_weight=2, weight="xy", **o),
        3,
    ),
    "budget": (lambda **o: pm.propagate("Z1", STEP * 3, max_error=0.05, **o), 1),
    "inverse-noise": (lambda **o: pm.propagate("Z1", INVERSE * 3, threshold=1e-2, **o), 1),
}


def estimated(**options):
    h = pm.PauliSum({label + "I" * 5: c for label, c in H})
    return pm.estimate("X0", h, "+", 1e-4, times=[0.3, 1], overlaps=["X1"], **options)


def write_estimate(folder):
    """Its checkpoint has some finished runs, and one that has begun."""
    for stops, every in [(9, 600), (1, 0)]:
        for _ in range(stops):
            with contextlib.suppress(pm.Checkpointed):
                estimated(
                    checkpoint=folder / "checkpoints/estimate",
                    max_seconds=0,
                    checkpoint_every=every,
                )
    for lock in folder.rglob("lock"):
        lock.unlink()
    (folder / "estimate.pickle").write_bytes(pickle.dumps(estimated(), protocol=4))


def grounded(**options):
    return pm.ground_state(H, "0101", 1e-3, **options)


def write_ground_state(folder):
    """Its checkpoint has a flow that has ended, and one that has begun."""
    for _ in range(14):
        with contextlib.suppress(pm.Checkpointed):
            grounded(checkpoint=folder / "checkpoints/ground-state", max_seconds=0)
    for lock in folder.rglob("lock"):
        lock.unlink()
    (folder / "ground-state.pickle").write_bytes(pickle.dumps(grounded(), protocol=4))


def recorded():
    return pm.surrogate("Z1 + 0.5 X2", TUNED * 2, "0+r1", around=[0.2], radius=0.5)


def objects():
    """One of each class that can be pickled."""
    history = pm.plots.TermHistory()
    result = pm.propagate("Z1", STEP, progress=history)
    gates = (NOISY + MATRICES + TUNED).iswap((0, 1)).pauli_rotation(0.4, "X0 Y3")
    return {
        "string": pm.PauliString("X0 Z70"),
        "sum": pm.PauliSum("0.5 X0 Z2 - 1.25j Y70 + 3 I", 100),
        "circuit": gates + pm.Circuit(4).iswap((2, 3)).sx(0).adjoint(),
        "parameter": pm.Parameter("a"),
        "angle": 2 * pm.Parameter("a") + 0.1,
        "stabilizer": pm.StabilizerState(["XX", "-ZZ"]),
        "translation": pm.Translation((2, 3), cell=2),
        "checkpointed": pm.Checkpointed("stopped"),
        "history": history,
        "result": result,
        "gate": STEP[:1],
        "stats": result.stats,
        "complex trace": pm.trace_power("X0 + 1j I", 3),
        "symmetric series": pm.evolve(FIELD, H, [0.1], state="+", symmetry=pm.Translation(4)),
        "surrogate": recorded(),
        "minimum": pm.minimize("Z0", pm.Circuit(1).ry(pm.Parameter("a"), 0), x0=[3], threshold=0),
        "pool": pm.pool_gradients("Z1", STEP, ["X1", "Y1 Z2"]),
        "tapered": pm.taper("X0 X1 + 0.5 Z0 + 0.25 Z1", "01"),
        "molecule": pm.chemistry.Molecule([[-1.0]], [[[[0.5]]]], 2),
        **{name: call() for name, (call, _) in CALLS.items() if name != "gradient-backward"},
    }


def write(folder, names):
    for name in names:
        call, stops = CALLS[name]
        for _ in range(stops):
            with contextlib.suppress(pm.Checkpointed):
                call(checkpoint=folder / "checkpoints" / name, max_seconds=0)
                raise AssertionError(f"{name} ran to its end")
    for lock in folder.glob("checkpoints/*/*/lock"):
        lock.unlink()
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects(), protocol=4))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2:])
