"""The PennyLane device, against default.qubit and default.mixed."""

import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pennylane as qml
import pytest
from pennylane import numpy as pnp
from pennylane.exceptions import DeviceError, WireError

import paulium as pm
import paulium.pennylane
from paulium.interop.pennylane.circuits import convert_operations
from support import FULL, finish, script, start

NAME = "paulium.propagation"
WIRES = ["a", 3, 2.5, -1, 0]


def close(found, wanted, tolerance=1e-10):
    if isinstance(wanted, tuple | list):
        assert len(found) == len(wanted)
        for pair in zip(found, wanted, strict=True):
            close(*pair, tolerance)
    else:
        assert np.shape(found) == np.shape(wanted)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance)


def both(function, wires=None, reference="default.qubit", **settings):
    ours = qml.QNode(function, qml.device(NAME, wires=wires), **settings)
    return ours, qml.QNode(function, qml.device(reference, wires=wires))


def flat(node):
    return lambda *x: qml.math.hstack([qml.math.reshape(part, (-1,)) for part in node(*x)])


def differences(function, point):
    steps = 1e-5 * np.eye(len(point))
    return np.array([(function(point + h) - function(point - h)) / 2e-5 for h in steps]).T


def random_unitary(rng, qubits):
    return np.linalg.qr(rng.normal(size=(2**qubits, 2**qubits, 2)) @ [1, 1j])[0]


def named(name):
    kind = getattr(qml, name)
    return lambda x, w: kind(*x[: kind.num_params], wires=w[: kind.num_wires])


_MATRIX = random_unitary(np.random.default_rng(0), 4)
_NAMES = """H X Y Z S T SX CNOT CY CZ CH SWAP ISWAP SISWAP ECR CSWAP Toffoli CCZ RX RY RZ Rot U1 U2
    U3 PhaseShift CRX CRY CRZ CRot ControlledPhaseShift CPhaseShift00 CPhaseShift01 CPhaseShift10
    IsingXX IsingYY IsingZZ IsingXY PSWAP SingleExcitation SingleExcitationPlus
    SingleExcitationMinus DoubleExcitation DoubleExcitationPlus DoubleExcitationMinus
    OrbitalRotation FermionicSWAP"""
# Each takes three angles and four or five wires.
GATES = {name: named(name) for name in _NAMES.split()} | {
    "MultiRZ": lambda x, w: qml.MultiRZ(x[0], w),
    "PauliRot": lambda x, w: qml.PauliRot(x[0], "XIZY", w[:4]),
    "GlobalPhase": lambda x, w: qml.GlobalPhase(x[0]),
    "FermionicSingle": lambda x, w: qml.FermionicSingleExcitation(x[0], wires=w),
    "FermionicDouble": lambda x, w: qml.FermionicDoubleExcitation(x[0], w[:2], w[2:]),
    "FermionicDouble2": lambda x, w: qml.FermionicDoubleExcitation(x[0], w[:-2], w[-2:]),
    "MultiControlledX": lambda x, w: qml.MultiControlledX(w[:4], control_values=[1, 0, 1]),
    "adjoint": lambda x, w: qml.adjoint(qml.Rot(*x, w[0])),
    "ctrl": lambda x, w: qml.ctrl(qml.IsingXY(x[0], w[:2]), w[2:4], [0, 1]),
    "pow": lambda x, w: qml.pow(qml.RY(x[0], w[0]), 3),
    "evolve": lambda x, w: qml.evolve(0.7 * qml.X(w[0]) @ qml.Y(w[1]), x[0]),
    "QFT": lambda x, w: qml.QFT(w[:3]),
    "QubitUnitary": lambda x, w: qml.QubitUnitary(_MATRIX, w[:4]),
    "Diagonal": lambda x, w: qml.DiagonalQubitUnitary(np.exp(1j * np.arange(4) ** 2), w[:2]),
}


def measurements(rng):
    a, b, c, d, e = WIRES
    matrix = random_unitary(rng, 2)
    hamiltonian = qml.Hamiltonian([0.3, -1.1, 2], [qml.X(a) @ qml.Y(c), qml.Z(d), qml.I(b)])
    return (
        qml.expval(hamiltonian),
        qml.var(hamiltonian),
        qml.expval(qml.Hermitian(matrix + matrix.conj().T, [e, b]) @ qml.H(a) + 2 * qml.Y(d)),
        qml.expval(qml.Projector([1, 0], [d, a])),
        qml.expval(qml.Projector(matrix[0], [c, b])),
        qml.probs([e, a]),
        qml.probs(op=qml.X(b) @ qml.Y(d)),
    )


@pytest.mark.parametrize("name", GATES)
def test_a_gate_has_its_matrix_and_its_phase(name):
    rng = np.random.default_rng(1)
    gate = GATES[name](rng.normal(size=3), [2, 0, 3, 1])
    label = pm.PauliSum([("".join(rng.choice(list("IXYZ"), 5)), k + 1) for k in range(8)])
    for op in gate, qml.ops.Controlled(gate, [4]):
        _, circuit, _ = convert_operations([op], {q: q for q in range(5)})
        matrix = qml.matrix(op, wire_order=range(5))
        found = pm.propagate(label, circuit).operator.to_matrix()
        close(found, matrix.conj().T @ label.to_matrix() @ matrix, 1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_random_circuits_and_their_jacobians(seed):
    names = np.random.default_rng(0).permutation(list(GATES))[seed::3]

    def circuit(x):
        rng = np.random.default_rng(seed)
        qml.BasisState([1, 0, 1], WIRES[1:4])
        qml.AngleEmbedding(rng.normal(size=5), WIRES, "Y")
        for name in names:
            angles = [x[k] * rng.normal() for k in rng.integers(3, size=3)]
            GATES[name](angles, [WIRES[k] for k in rng.permutation(5)])
        return measurements(rng)

    x, rng = pnp.array([0.4, -1.3, 0.8]), np.random.default_rng(seed)
    ours, theirs = both(circuit, [WIRES, None, WIRES[::-1]][seed], device_vjp=seed == 1)
    close(ours(x), theirs(x))
    weights = rng.normal(size=13)
    close(*(qml.grad(lambda x, f=f: pnp.dot(flat(f)(x), weights))(x) for f in (ours, theirs)))


def small(x):
    qml.RY(x[0], 0)
    qml.RX(np.pi / 2, 1)
    qml.SingleExcitation(x[1], [0, 1])
    qml.GlobalPhase(x[0])
    return qml.expval(qml.X(0) + qml.Y(1)), qml.var(qml.Projector([1], [1])), qml.probs([1])


@pytest.mark.parametrize("method", ["best", "device", "adjoint", "parameter-shift"])
def test_each_method_gives_the_jacobian(method):
    ours, theirs = both(small, diff_method=method)
    x = pnp.array([0.0, 0.7])
    with qml.Tracker(ours.device) as tracker:
        close(qml.jacobian(flat(ours))(x), qml.jacobian(flat(theirs))(x))
    assert ("derivatives" in tracker.totals) == (method != "parameter-shift")


def test_the_shift_rule_warns_of_the_variance_of_a_sum():
    def circuit(x):
        qml.RY(x, 0)
        return qml.var(qml.Z(0) + qml.Z(1))

    with pytest.warns(UserWarning, match="this var may be wrong"):
        qml.grad(both(circuit, diff_method="parameter-shift")[0])(pnp.array(0.3))
    close(qml.grad(both(circuit)[0])(pnp.array(0.3)), np.sin(0.6))


def test_second_derivatives_come_from_the_shift_rule():
    def circuit(x):
        qml.RY(x[0], 0)
        qml.RX(x[1], 0)
        return qml.expval(qml.Z(0))

    ours, theirs = both(circuit, max_diff=2)
    x = pnp.array([0.3, 0.7])
    close(qml.jacobian(qml.grad(ours))(x), qml.jacobian(qml.grad(theirs))(x))


def test_products_agree_with_the_jacobian_and_a_vjp_is_one_gradient(monkeypatch):
    tape = qml.tape.make_qscript(small)([0.3, 0.7])
    tape.trainable_params = [0, 2]
    device = qml.device(NAME, threshold=1e-12)
    (shifted, combine) = qml.gradients.param_shift(tape)
    jacobian = combine(qml.device("default.qubit").execute(shifted))
    close(device.compute_derivatives(tape), jacobian)
    close(device.compute_jvp(tape, (2.0, -1.0)), tuple(2 * a - b for a, b in jacobian))
    calls = []
    counted = lambda *args, **options: calls.append(1) or pm.gradient(*args, **options)  # noqa: E731
    monkeypatch.setattr(paulium.pennylane, "gradient", counted)
    dy = (0.5, -2.0, np.array([1.0, 3.0]))
    wanted = sum(np.dot(np.array(rows), y) for rows, y in zip(jacobian, dy, strict=True))
    # Cotangents far under the threshold must not be lost to it.
    close(1e20 * np.array(device.compute_vjp(tape, tuple(1e-20 * y for y in dy))), wanted)
    assert len(calls) == 1


def test_an_excitation_is_a_run_of_rotations_with_one_parameter():
    operations = [
        qml.BasisState([1, 1, 0], range(3)),
        qml.StatePrep(np.kron([1, 1j], [1, -1]) / 2, [4, 3]),
        qml.FermionicDoubleExcitation(0.1, [0, 1, 2], [3, 4]),
        qml.DoubleExcitation(0.2, range(4)),
        qml.SingleExcitation(0.3, [0, 1]),
    ]
    state, circuit, values = convert_operations(operations, {q: q for q in range(6)}, {2, 3})
    assert (state, values) == ("110-r0", {"2": 0.1, "3": 0.2})
    assert circuit.gate_counts() == {"pauli_rotation": 18}
    assert [circuit[k : k + 8].parameters for k in (0, 8, 16)] == [("2",), ("3",), ()]


@pytest.mark.parametrize("wires", [5, 30])
def test_state_preparation(wires):
    rng = np.random.default_rng(2)
    product, entangled = np.kron(*random_unitary(rng, 1)), random_unitary(rng, 2)[0]

    def circuit(x, entangle):
        qml.StatePrep(product, [4, 1])
        qml.RX(x, 1)
        qml.StatePrep(entangled if entangle else product, [3, 0])
        qml.BasisState(pnp.array([1]), [2])
        qml.IsingXX(x, [2, 3])
        qml.BasisState([1, 0], [1, 2])
        return qml.probs([0, 1]), qml.expval(qml.Y(4) + qml.X(0) @ qml.Y(3) @ qml.Y(2))

    ours, theirs, x = both(circuit, wires)[0], both(circuit)[1], pnp.array(0.4)
    for entangle in False, True:
        close(ours(x, entangle), theirs(x, entangle))
        close(*(qml.jacobian(flat(node))(x, entangle) for node in (ours, theirs)))


def noisy(x, p):
    qml.Rot(x[0], x[1], 0.3, 0)
    qml.DepolarizingChannel(p, 0)
    qml.CRX(x[1], [0, 1])
    qml.AmplitudeDamping(0.2, 1)
    qml.BitFlip(0.1, 0)
    qml.IsingXY(x[0], [1, 2])
    qml.PhaseFlip(0.15, 2)
    qml.PauliError("XYIZ", 0.1, [2, 0, 3, 1])
    qml.PhaseDamping(0.3, 0)
    qml.RX(x[1], 2)
    qml.GeneralizedAmplitudeDamping(0.2, 0.3, 2)
    qml.ResetError(0.1, 0.2, 1)
    qml.ThermalRelaxationError(0.1, 1.2, 1.3, 0.1, 0)
    qml.QubitChannel([0.6 * np.eye(4), 0.8 * qml.CRY(0.5, [0, 1]).matrix()], [2, 0])
    return qml.expval(qml.X(0) + qml.Y(1) @ qml.Y(0) + qml.Y(2)), qml.probs([2, 1])


@pytest.mark.parametrize("trainable", [False, True])
def test_noise(trainable):
    def circuit(x):
        return noisy(x, x[0] / 5 if trainable else 0.1)

    ours, theirs = map(flat, both(circuit, 4, "default.mixed"))
    x = np.array([0.5, 1.1])
    close(ours(x), theirs(x), 1e-9)
    close(qml.jacobian(ours)(pnp.array(x)), differences(theirs, x), 1e-8)


@pytest.mark.parametrize("products", [False, True])
def test_trainable_coefficients(products):
    def observable(c):
        inner = qml.Hamiltonian(c[:2], [qml.X(0), qml.Z(0) @ qml.I(1)])
        product = qml.prod(inner, qml.s_prod(c[0], qml.Y(2)))
        return qml.s_prod(c[2], product) + qml.s_prod(c[1], qml.Projector([1], [1]))

    def circuit(c):
        qml.RY(c[3], 0)
        qml.RX(2 * c[3], 1)
        qml.RX(c[0], 2)
        return qml.expval(qml.Z(1)), qml.expval(observable(c)), qml.var(observable(c))

    ours = flat(both(circuit, diff_method="adjoint", device_vjp=products)[0])
    theirs = flat(both(circuit)[1])
    point = np.array([0.4, 0.5, -1.2, 0.7])
    close(qml.jacobian(ours)(pnp.array(point)), differences(theirs, point), 1e-7)


def test_broadcasting():
    ours, theirs = both(small, 2)
    x = pnp.array([[0.1, 0.2, 0.3], [1.0, 0.0, -1.0]])
    close(ours(x), theirs(x))
    close(qml.jacobian(flat(ours))(x), qml.jacobian(flat(theirs))(x))


@pytest.mark.parametrize("labels", [[1, 0, 2], [5, 2, 3], ["b", "a", 0]])
@pytest.mark.parametrize("listed", [False, True])
def test_probabilities_of_all_wires(labels, listed):
    def circuit():
        for k, wire in enumerate(labels):
            qml.RX(0.5 + k, wire)
        return qml.probs()

    ours, theirs = both(circuit, ["idle", *labels[::-1]] if listed else None)
    close(ours(), theirs())


def test_measurements_in_the_middle_are_deferred():
    def circuit(x):
        qml.RY(x, 0)
        first = qml.measure(0, reset=True)
        qml.cond(first, qml.RX)(2 * x, 1)
        qml.RX(x, 0)
        second = qml.measure(1)
        qml.H(1)
        return qml.expval(qml.Z(0) + qml.X(1)), qml.expval(first + 2 * second), qml.probs(op=first)

    ours, theirs, x = both(circuit, 2)[0], both(circuit)[1], pnp.array(0.9)
    close(ours(x), theirs(x))
    close(qml.jacobian(flat(ours))(x), qml.jacobian(flat(theirs))(x))


def test_truncation_is_reported():
    def circuit(x):
        qml.StronglyEntanglingLayers(x, range(4))
        return qml.expval(qml.Z(0)), qml.var(qml.Z(1) + qml.X(2)), qml.probs([3])

    x = np.random.default_rng(3).normal(size=(2, 4, 3))
    device = qml.device(NAME, max_weight=3)
    with qml.Tracker(device) as tracker:
        found = qml.QNode(circuit, device)(x)
    errors = [np.abs(a - b).max() for a, b in zip(found, both(circuit)[1](x), strict=True)]
    (bounds,), (norms,) = tracker.history["error_bound"], tracker.history["discarded_norm"]
    assert max(errors) > 1e-4
    assert np.all(errors <= bounds + 1e-12)
    assert np.array_equal(norms > 0, bounds > 0)


def test_warnings_reach_the_user():
    @qml.qnode(qml.device(NAME, threshold=0.01))
    def circuit(x):
        for _ in range(400):
            qml.RX(x, 0)
            qml.RY(x, 0)
        return qml.expval(qml.Z(0))

    with pytest.warns(UserWarning, match="too small for the threshold"):
        circuit(0.004)


def node(body, measure=lambda: qml.expval(qml.Z(0)), **settings):
    return qml.QNode(lambda *x: (body(*x), measure())[1], qml.device(NAME, wires=12), **settings)


def slope(body, x):
    return qml.grad(node(body, diff_method="adjoint"))(pnp.array(x))


def trained_matrix(matrix):
    return node(list, lambda: qml.expval(qml.Hermitian(matrix, 0)))()


REFUSALS = [
    (TypeError, "threshold", lambda: qml.device(NAME, treshold=1e-3)),
    (TypeError, "picture", lambda: qml.device(NAME, picture="schrodinger")),
    (ValueError, "max_memory", lambda: qml.device(NAME, max_memory="much")),
    (DeviceError, "shots", node(list, shots=10)),
    (DeviceError, "state", node(list, qml.state)),
    (DeviceError, "sample", node(list, qml.sample)),
    (DeviceError, "probs is not supported on 12 wires", node(list, qml.probs)),
    (DeviceError, "postselection", node(lambda: qml.measure(0, postselect=1))),
    (DeviceError, "QubitDensityMatrix", node(lambda: qml.QubitDensityMatrix(np.eye(2) / 2, 0))),
    (WireError, "12", node(lambda: qml.X(12))),
    (ValueError, "Hermitian", node(list, lambda: qml.expval(qml.X(0) @ qml.Y(0)))),
    (ValueError, "Projector.*unitary", node(lambda: qml.Projector([0], 0))),
    (ValueError, "norm 1", node(lambda: qml.StatePrep([1.0, 1.0], 0))),
    (DeviceError, "BitFlip", lambda: slope(lambda p: qml.BitFlip(p, 0), 0.1)),
    (DeviceError, "QubitUnitary", lambda: slope(lambda u: qml.QubitUnitary(u, 0), np.eye(2))),
    (DeviceError, "Hermitian are not", lambda: qml.grad(trained_matrix)(pnp.eye(2))),
    (DeviceError, "StatePrep", lambda: slope(lambda v: qml.StatePrep(v, 0), [0.6, 0.8])),
]


@pytest.mark.parametrize(("kind", "cause", "call"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_refusals_name_their_cause(kind, cause, call):
    with pytest.raises(kind, match=cause):
        call()


def usable_jax():
    module = pytest.importorskip("jax")
    try:
        qml.math.to_numpy(module.numpy.zeros(1))
    except ImportError:
        pytest.skip("this PennyLane does not work with this JAX")
    return module


@pytest.fixture
def jax():
    module = usable_jax()
    before = module.config.jax_enable_x64
    module.config.update("jax_enable_x64", True)
    yield module
    module.config.update("jax_enable_x64", before)


@pytest.mark.parametrize("products", [False, True])
def test_jax(jax, products):
    def circuit(x, bits):
        qml.BasisState(bits, range(4))
        qml.DoubleExcitation(x[0], range(4))
        qml.CRY(x[1], [0, 2])
        return qml.expval(qml.s_prod(x[1], qml.Z(0)) + qml.X(2)), qml.probs([2])

    def cost(node, x, bits):
        value, probs = node(x, bits)
        return value * probs[1]

    ours, theirs = both(circuit, device_vjp=products)
    x, bits = np.array([0.4, 0.9]), np.array([1, 1, 0, 0])
    wanted = cost(theirs, x, bits), differences(lambda y: cost(theirs, y, bits), x)
    call = jax.value_and_grad(lambda x, bits: cost(ours, x, bits))
    close(call(x, bits), wanted, 1e-8)
    close(jax.jit(call)(x, bits), wanted, 1e-8)


@pytest.mark.parametrize("products", [False, True])
def test_jax_jacobians_in_single_precision_with_subnormals_flushed(products):
    jax = usable_jax()
    matrix = random_unitary(np.random.default_rng(4), 2)

    def circuit(x):
        qml.StatePrep(matrix[0], [0, 1])
        qml.QubitUnitary(matrix, [1, 2])
        qml.RX(x[0], 0)
        qml.IsingXY(x[1], [0, 2])
        qml.QubitChannel([0.6 * np.eye(4), 0.8 * matrix], [0, 1])
        return qml.probs([0, 2])

    ours, theirs = both(circuit, 3, "default.mixed", device_vjp=products)
    x, call = np.array([0.3, 0.5]), jax.jacobian(ours)
    close(call(x), differences(theirs, x), 1e-6)
    close(jax.jit(call)(x), differences(theirs, x), 1e-6)


def test_importing_paulium_leaves_pennylane_out():
    assert script("print('pennylane' in sys.modules)")[0].strip() == "False"


# These return the state.
CANNOT_APPLY = {"test_BasisRotation", "test_FlipSign", "test_MottonenStatePreparation_state"}
CANNOT_APPLY |= {"test_custom_state_measurement"}


@pytest.mark.skipif(not FULL, reason="it runs only when PAULIUM_FULL is set")
def test_pennylanes_own_device_tests(tmp_path):
    pytest.importorskip("flaky")
    folder = Path(qml.__file__).parent / "devices" / "tests"
    # It asks for pytest-mock, and then skips any device of the new interface.
    chosen = "not test_supports_broadcasting"
    options = ["--device", NAME, "--shots", "None", "-k", chosen, "--junitxml", "report.xml"]
    options += ["--import-mode=append", "-p", "no:cacheprovider"]
    path = os.environ.get("PYTHONPATH", "")
    out, _ = finish(start("-m", "pytest", folder, *options, cwd=tmp_path, PYTHONPATH=path), None)
    passed = 0
    for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase"):
        faults = [*case.iter("failure"), *case.iter("error")]
        passed += not faults and case.find("skipped") is None
        for fault in faults:
            assert case.get("name").split("[")[0] in CANNOT_APPLY, out
            assert "has no state" in fault.get("message"), out
    assert passed > 370, out
