"""The PennyLane device, against default.qubit and default.mixed."""

import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pennylane as qml
import pytest
from pennylane import numpy as pnp
from pennylane.exceptions import AllocationError, DeviceError, WireError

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


def trained_generator(c):
    qml.evolve(qml.dot(c, [qml.X(0), qml.Z(0)]), 0.3)


TURN = qml.RY.compute_matrix
WIDE = qml.X(0) + qml.prod(*map(qml.Z, range(11)))
REFUSALS = [
    (TypeError, "threshold", lambda: qml.device(NAME, treshold=1e-3)),
    (ValueError, "picture", lambda: qml.device(NAME, picture="schrodinger")),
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
    (ValueError, "exponential is not unitary", node(lambda: qml.exp(qml.Z(0) + qml.Z(1), 0.3))),
    (DeviceError, "do not commute.* 11 wires", node(lambda: qml.evolve(WIDE, 0.3))),
    (DeviceError, "only if its terms commute", lambda: slope(trained_generator, [0.1, 0.2])),
    (DeviceError, "exponent", lambda: slope(lambda z: qml.pow(qml.X(0), z), 0.3)),
    (DeviceError, "BasisRot", lambda: slope(lambda x: qml.BasisRotation([0, 1], TURN(x)), 0.3)),
    (AllocationError, "Not enough", node(lambda: qml.allocate(12))),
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


@pytest.fixture(params=["autograd", "jax", "jit", "torch"])
def derivative(request):
    """The derivative of a given order of a function of one number, by each framework."""
    if request.param == "torch":
        torch = pytest.importorskip("torch")

        def by_torch(function, x, order=1):
            y = function(x := torch.tensor(x, dtype=torch.float64, requires_grad=True))
            for k in range(order):
                (y,) = torch.autograd.grad(y, x, create_graph=k + 1 < order)
            return float(y)

        return by_torch
    jax = None if request.param == "autograd" else request.getfixturevalue("jax")

    def by_nesting(function, x, order=1):
        for _ in range(order):
            function = jax.grad(function) if jax else qml.grad(function)
        function = jax.jit(function) if request.param == "jit" else function
        # With max_diff=2, PennyLane may leave one of autograd's boxes on a derivative.
        return float(qml.math.unwrap(function(x if jax else pnp.array(x))))

    return by_nesting


def difference(function, x, order=1):
    if order == 1:
        return (function(x + 1e-5) - function(x - 1e-5)) / 2e-5
    return (difference(function, x + 1e-4) - difference(function, x - 1e-4)) / 2e-4


def around(body, measure=qml.var, first=False):
    """A circuit of one number, whose value depends on whatever `body` does to wires 0 and 1."""

    def circuit(x):
        if first:
            body(x)
        qml.Rot(0.2, 0.4, 0.3, 0)
        qml.RX(0.9, 1)
        if not first:
            body(x)
        qml.RY(0.7, 0)
        qml.RY(0.6, 1)
        return measure(qml.Z(0) + qml.Y(0) @ qml.Y(1) + qml.Z(1))

    return circuit


def test_fable_has_a_derivative_by_a_rotation_that_is_zero(derivative):
    def body(x):
        entries = qml.math.stack([x, *[0 * x + 0.3] * 3])
        qml.FABLE(qml.math.reshape(entries, (2, 2)), [0, 1, 2])

    ours, theirs = both(around(body, qml.expval))
    assert derivative(ours, 0.3) == pytest.approx(difference(theirs, 0.3), abs=1e-7)


def test_a_template_has_a_derivative_by_an_amplitude_that_is_zero(derivative):
    def body(x):
        amplitudes = qml.math.stack([qml.math.cos(x), qml.math.sin(x)])
        qml.Superposition(amplitudes, [[0, 0], [0, 1]], [0, 1], 2)

    ours, theirs = both(around(body, qml.expval, first=True), diff_method="parameter-shift")
    assert derivative(ours, 0.0) == pytest.approx(difference(theirs, 0.0), abs=1e-7)


def test_a_basis_rotation_under_jit_is_right_or_refused(jax):
    matrix = jax.numpy.array([[0.8, -0.6], [0.6, 0.8]])
    ours, theirs = both(around(lambda u: qml.BasisRotation([0, 1], u), qml.expval))
    close(jax.jit(lambda: ours(matrix))(), theirs(matrix))
    for call in jax.jit(ours), jax.grad(ours):
        with pytest.raises(DeviceError, match="matrix of BasisRotation"):
            call(matrix)


@pytest.mark.parametrize("kind", [np.int64, np.uint8, float])
@pytest.mark.parametrize("listed", [False, True])
def test_wires_that_only_equal_integers_are_not_taken_for_new_ones(kind, listed):
    a, b, c = map(kind, range(3))

    @qml.qnode(qml.device(NAME, wires=[c, a, b, kind(3)] if listed else None))
    def circuit():
        qml.X(a)
        qml.measure(b, reset=True)
        with qml.allocate(1, restored=True) as (spare,):
            qml.CNOT([spare, b])
        qml.measure(a, reset=True)
        return qml.expval(qml.Z(b)), qml.expval(qml.Z(c)), qml.probs()

    first, second, probs = circuit()
    close((first, second), (1, 1))
    assert not listed or probs[0] == pytest.approx(1)


def test_an_idle_wire_of_the_device_is_not_taken_for_a_new_one():
    @qml.qnode(qml.device(NAME, wires=list(np.arange(2))))
    def circuit():
        qml.X(0)
        qml.measure(0, reset=True)
        return qml.probs()

    close(circuit(), [1, 0, 0, 0])


def test_probabilities_list_the_wires_of_gates_first():
    def circuit():
        qml.X(1)
        return qml.probs(), qml.expval(qml.Z(0))

    close(both(circuit)[0]()[0], [0, 0, 1, 0])


@pytest.mark.parametrize("seed", range(12))
def test_probabilities_are_in_the_order_of_default_qubit(seed):
    def circuit():
        rng = np.random.default_rng(seed)
        a, b, c, d = (rng.permutation(4) + rng.choice([0, 0, 3])).tolist()
        [
            lambda: qml.Permute([c, b, a], [a, b, c]),
            lambda: qml.ctrl(qml.RX(0.3, a), [c, b], [0, 0]),
            lambda: qml.Select([qml.X(b), qml.H(c)], [a]),
            lambda: qml.evolve(qml.X(c) + qml.Y(a) @ qml.Z(c), 0.4),
        ][seed % 4]()
        for k, wire in enumerate([b, a, c]):
            qml.RY(0.5 + k, wire)
        return qml.expval(qml.Z(d)), qml.probs()

    ours, theirs = both(circuit)
    close(ours(), theirs())


COMMUTING = qml.Z(0) @ qml.Z(1) + 0.5 * qml.Z(0)
GENERAL = qml.X(0) + 0.7 * qml.Z(0) @ qml.Z(1) + 0.3 * qml.Y(1)


def allocating(x):
    with qml.allocate(2) as (a, b):
        qml.RY(x, a)
        qml.CNOT([a, 0])
        qml.CRX(x, [1, b])
    with qml.allocate(1) as (c,):
        qml.CNOT([c, 1])


def feeding_forward(x):
    qml.RY(x, 2)
    bit = qml.measure(2)
    qml.cond(bit, lambda: qml.evolve(COMMUTING, x))()
    qml.cond(bit, qml.MultiRZ)(x, [0, 1])


BODIES = {
    "MultiRZ": lambda x: qml.MultiRZ(x, [0, 1]),
    "controlled MultiRZ": lambda x: qml.ctrl(qml.MultiRZ(x, [0]), 1),
    "IQPEmbedding": lambda x: qml.IQPEmbedding(qml.math.stack([x, 2 * x], -1), [0, 1]),
    "exp": lambda x: qml.exp(qml.X(0) @ qml.Y(1), -1j * x),
    "exp of a sum": lambda x: qml.exp(GENERAL, 1j * x),
    "evolve": lambda x: qml.evolve(COMMUTING, x),
    "evolve in general": lambda x: qml.evolve(GENERAL, x),
    "evolve a projector": lambda x: qml.evolve(qml.Projector([1, 0], [0, 1]), x),
    "controlled evolve": lambda x: qml.ctrl(qml.evolve(qml.Z(0) + 2 * qml.I(0), x), 1),
    "square": lambda x: qml.pow(qml.evolve(COMMUTING, x), 2),
    "inverse square": lambda x: qml.pow(qml.evolve(GENERAL, x), -2),
    "root": lambda x: qml.pow(qml.evolve(COMMUTING, x), 0.5),
    "controlled cube": lambda x: qml.pow(qml.ctrl(qml.evolve(qml.Z(0), x), 1), 3),
    "allocate": allocating,
    "cond": feeding_forward,
}


@pytest.mark.parametrize("method", ["best", "parameter-shift"])
@pytest.mark.parametrize("name", BODIES)
def test_a_batch_and_its_derivatives(name, method):
    ours, theirs = both(around(BODIES[name]), diff_method=method)
    batch = np.array([0.3, -0.5, 2.5])
    close(ours(batch), np.array([theirs(x) for x in batch]))
    slopes = qml.grad(lambda x: ours(x)[0] + ours(x[1]))(pnp.array(batch))
    close(slopes, [difference(theirs, 0.3), difference(theirs, -0.5), 0], 1e-8)


@pytest.mark.parametrize("name", [name for name in GATES if "Fermionic" not in name])
def test_each_gate_takes_a_batch(name):
    def circuit(x):
        qml.AngleEmbedding([0.3, 0.7, 1, 2], range(4))
        qml.RY(x[0], 0)
        GATES[name](x, range(4))
        return qml.expval(qml.Y(0) + qml.X(0) @ qml.Y(1) + qml.Z(2))

    ours, theirs = both(circuit)
    batch = np.random.default_rng(5).normal(size=(3, 2))
    close(ours(batch), np.array([theirs(x) for x in batch.T]))


def test_an_evolution_has_derivatives_by_its_time_and_its_coefficients(derivative):
    def body(x):
        qml.evolve(qml.dot([x, 2 * x], [qml.Z(0) @ qml.Z(1), qml.Z(0)]), 0.4)

    for circuit in map(around, [body, BODIES["evolve"], BODIES["inverse square"]]):
        ours, theirs = both(circuit)
        close(derivative(ours, 0.3), difference(theirs, 0.3), 1e-8)


@pytest.mark.parametrize("base", [lambda x: qml.RX(x, 0), BODIES["evolve"]])
@pytest.mark.parametrize("angle", [0.4, 4.0, pnp.array(4.0)])
def test_a_fractional_power_is_that_of_default_qubit(base, angle):
    ours, theirs = both(around(lambda x: qml.pow(base(x), 0.3)))
    if isinstance(angle, pnp.tensor):
        close(ours(angle), both(around(base))[1](0.3 * float(angle)))
    else:
        close(ours(angle), theirs(angle))


CHANNELS = {
    "damping": lambda p: qml.AmplitudeDamping(p, 0),
    "depolarizing": lambda p: qml.DepolarizingChannel(p, 1),
    "string": lambda p: qml.PauliError("XZ", p, [0, 1]),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_a_conditional_channel_gives_the_mean_of_its_branches(name):
    def body(x):
        qml.RY(x, "a")
        qml.H("b")
        a, b = qml.measure("a", reset=True), qml.measure("b")
        qml.cond(a & ~b, CHANNELS[name])(x / 2)

    def wanted(x):
        chance = np.sin(x / 2) ** 2 / 2
        mixed = both(around(CHANNELS[name], qml.expval), 2, "default.mixed")[1]
        return chance * mixed(x / 2) + (1 - chance) * mixed(0.0)

    ours = both(around(body, qml.expval))[0]
    close(ours(0.9), wanted(0.9), 1e-7)
    close(qml.grad(ours)(pnp.array(0.9)), difference(wanted, 0.9), 1e-6)


@pytest.mark.parametrize("name", CHANNELS)
def test_a_variance_has_a_derivative_by_a_noise_strength(name, derivative):
    ours, theirs = both(around(CHANNELS[name]), 2, "default.mixed")
    close(derivative(ours, 0.3), difference(theirs, 0.3), 1e-6)


def test_the_shift_rule_is_right_for_any_variance():
    def circuit(x):
        qml.RY(x[0], 0)
        qml.CRX(x[1], [0, 1])
        bits = qml.measure(0, reset=True) + 2 * qml.measure(1)
        qml.RY(x[1], 0)
        scaled = qml.dot([x[0], 1.0], [qml.X(0), qml.Z(0) @ qml.Z(1)])
        product = qml.Projector([1], [1]) @ (qml.X(0) + 2 * qml.I(0))
        return qml.var(bits), qml.probs([0]), qml.var(product), qml.var(scaled)

    ours, theirs = map(flat, both(circuit, diff_method="parameter-shift"))
    x = np.array([0.8, 1.1])
    close(qml.jacobian(ours)(pnp.array(x)), differences(theirs, x), 1e-8)


def amplitudes(x):
    """At 0.3, two of them are zero, and one of these is crossing it."""
    vector = qml.math.stack([x + 0.2, x - 0.3, 0 * x, x - 1], -1)
    return vector / qml.math.sqrt(qml.math.sum(vector**2))


ARRAYS = {
    "embedded": lambda x: qml.AmplitudeEmbedding(3 * amplitudes(x), [0, 1], normalize=True),
    "padded": lambda x: qml.AmplitudeEmbedding(
        amplitudes(x)[:3], [1, 0], pad_with=0.0, normalize=True
    ),
    "Mottonen": lambda x: qml.MottonenStatePreparation(amplitudes(x), [0, 1]),
    "identity": lambda x: (qml.H(0), qml.QubitUnitary(qml.RX.compute_matrix(x - 0.3), 0)),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_with_zeros_has_a_derivative(name, derivative):
    ours, theirs = both(around(ARRAYS[name], first=True))
    close(derivative(ours, 0.3), difference(theirs, 0.3), 1e-7)


def test_a_batch_of_amplitudes_with_zeros_has_derivatives():
    circuit = around(lambda x: qml.AmplitudeEmbedding(x, [0, 1], normalize=True), first=True)
    ours, theirs = both(circuit)
    x = np.array([1, 0, 0, 0, 0, -0.5, 2, 0])
    found = qml.jacobian(lambda y: ours(y.reshape(2, 4)))(pnp.array(x))
    close(found, differences(lambda y: theirs(y.reshape(2, 4)), x), 1e-7)


@pytest.mark.parametrize(
    ("cause", "body"),
    [
        ("first on its wires", lambda x: qml.adjoint(qml.StatePrep(amplitudes(x), [0, 1]))),
        ("on one wire", lambda x: qml.QubitUnitary(qml.IsingXY.compute_matrix(x), [0, 1])),
    ],
)
def test_an_array_that_would_give_nan_is_refused(cause, body, derivative):
    with pytest.raises(DeviceError, match=cause):
        derivative(both(around(body))[0], 0.3)


def test_the_shift_rule_refuses_what_it_is_wrong_for():
    def circuit(matrix):
        qml.RX(0.3, 0)
        return qml.expval(qml.Hermitian(matrix, 0))

    with pytest.raises(DeviceError, match="Hermitian are not"):
        qml.grad(both(circuit, diff_method="parameter-shift")[0])(pnp.eye(2))
    with pytest.raises(DeviceError, match="double precision"):
        qml.grad(both(around(CHANNELS["damping"]))[0])(pnp.array(0.3, np.float32))
    with pytest.raises(DeviceError, match="only a first derivative"):
        qml.grad(qml.grad(both(around(CHANNELS["damping"]), max_diff=2)[0]))(pnp.array(0.3))


def curved(x):
    qml.RX(x**2, 0)
    qml.evolve(GENERAL, x)


@pytest.mark.parametrize(
    "settings", [{}, {"device_vjp": True}, {"diff_method": "parameter-shift"}], ids=str
)
def test_a_second_derivative_without_max_diff_is_an_error(settings, derivative):
    # JAX itself refuses to differentiate a callback, or a rule for reverse mode.
    with pytest.raises((DeviceError, ValueError, TypeError), match=r"max_diff=2|JVP|jvp"):
        derivative(both(around(curved, qml.expval), **settings)[0], 0.3, order=2)


def test_second_derivatives_come_from_the_shift_rule(derivative):
    def body(x):
        qml.BasisState([1, 0], [0, 1])
        qml.RX(x**2, 0)
        qml.evolve(COMMUTING, x)

    ours, theirs = both(around(body, first=True), max_diff=2)
    for order in 1, 2:
        close(derivative(ours, 0.3, order), difference(theirs, 0.3, order), 1e-5)


def test_a_hessian_is_right_or_an_error():
    def circuit(x):
        qml.RY(x[0], 0)
        qml.RX(x[1], 0)
        return qml.expval(qml.Z(0))

    ours, theirs = both(circuit, max_diff=2)
    x = pnp.array([0.3, 0.7])
    close(qml.jacobian(qml.grad(ours))(x), qml.jacobian(qml.grad(theirs))(x))
    with pytest.raises(DeviceError, match="max_diff=2"):
        qml.jacobian(qml.grad(both(circuit)[0]))(x)
    with pytest.raises(DeviceError, match="max_diff=3"):
        qml.jacobian(qml.jacobian(qml.grad(ours)))(x)


def test_a_failure_on_one_rank_reaches_all_and_the_next_call_works():
    out, _ = script(
        """
import pennylane as qml
world = pm.world()
device = qml.device("paulium.propagation", wires=3, comm=world)
FAULTS = {
    "not found on the device": lambda: qml.X(7),
    "postselection": lambda: qml.measure(1, postselect=1),
    "norm 1": lambda: qml.StatePrep([1.0, 1.0], 1),
    "not unitary": lambda: qml.exp(qml.Z(1), 0.3),
    "batch sizes": lambda: (qml.RX(np.ones(2), 1), qml.RX(np.ones(3), 1)),
    "NaN": lambda: qml.RX(np.nan, 1),
    "Not enough": lambda: qml.allocate(3),
}

def circuit(x, fault=list):
    qml.RY(x, 0)
    if world.rank == 1:
        fault()
    return qml.expval(qml.Z(0))

x, count = qml.numpy.array(0.3), 0
for settings in {}, {"device_vjp": True}, {"diff_method": "parameter-shift"}:
    node = qml.QNode(circuit, device, **settings)
    for call, wanted in (node, np.cos(x)), (qml.grad(node), -np.sin(x)):
        for cause, fault in FAULTS.items():
            with pytest.raises((ValueError, RuntimeError), match=f"rank 1: .*{cause}"):
                call(x, fault=fault)
            assert np.isclose(call(x), wanted)
            count += 1
node = qml.QNode(circuit, device, device_vjp=True)
with pytest.raises(ValueError, match="rank"):
    qml.grad(lambda x: world.rank * node(x))(x)
os.write(1, f"{count}\\n".encode())
""",
        ranks=2,
    )
    assert out.split() == ["42", "42"]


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
