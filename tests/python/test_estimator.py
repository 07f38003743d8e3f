import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.primitives import BaseEstimatorV2, StatevectorEstimator
from qiskit.primitives.containers import ObservablesArray
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.quantum_info import Pauli, PauliList, SparseObservable, SparsePauliOp

import paulium as pm
from paulium.qiskit import Estimator
from support import script

ANSATZ = efficient_su2(3, reps=1)
POINTS = np.random.default_rng(0).normal(size=(2, 3, ANSATZ.num_parameters))
OBSERVABLES = [SparsePauliOp(["XYI", "IIZ", "III"], [0.5, -2, 1]), "ZIY", {"IXX": 0.3}]


@pytest.mark.parametrize("precision", [None, 0.1])
def test_pubs_give_what_the_statevector_estimator_gives(precision):
    phased = QuantumCircuit(1, global_phase=Parameter("phase"), metadata={"name": "phased"})
    phased.ry(Parameter("tilt"), 0)
    pubs = [
        (ANSATZ, OBSERVABLES, POINTS),
        (ANSATZ, [[op] for op in OBSERVABLES], POINTS[0, :2]),
        (ANSATZ, OBSERVABLES[0], dict(zip(ANSATZ.parameters[::-1], POINTS[0, 0], strict=True))),
        (ANSATZ.assign_parameters(POINTS[0, 0]), OBSERVABLES, None, 0.2),
        (zz_feature_map(3), OBSERVABLES, POINTS[:, :1, :3]),
        (zz_feature_map(3), OBSERVABLES[0], POINTS[0, 0, :3]),
        (phased, "X", [0.3, 0.7]),
    ]
    estimator = Estimator(seed=1)
    job = estimator.run(pubs, precision=precision)
    assert isinstance(estimator, BaseEstimatorV2)
    assert job.done()
    expected = StatevectorEstimator(seed=1).run(pubs, precision=precision).result()
    for ours, theirs in zip(job.result(), expected, strict=True):
        np.testing.assert_allclose(ours.data.evs, theirs.data.evs, atol=1e-12)
        np.testing.assert_array_equal(ours.data.stds, theirs.data.stds)
        assert ours.data.evs.shape == ours.metadata["error_bound"].shape == theirs.data.shape
        assert theirs.metadata.items() <= ours.metadata.items()


def test_the_error_figures_cover_the_truncation():
    pub = ANSATZ, OBSERVABLES, POINTS
    ours = Estimator(threshold=0.05).run([pub]).result()[0]
    error = abs(ours.data.evs - StatevectorEstimator().run([pub]).result()[0].data.evs)
    assert error.max() > 1e-3
    assert (error <= ours.metadata["error_bound"] + 1e-12).all()
    assert 0 < ours.metadata["discarded_norm"].sum() < ours.metadata["error_bound"].sum()


def test_observables_with_the_same_values_share_a_call(monkeypatch):
    calls = []

    def counted(ops, *arguments, **options):
        calls.append(len(ops))
        return pm.expectations(ops, *arguments, **options)

    monkeypatch.setattr("paulium.qiskit.expectations", counted)
    observables = [SparsePauliOp(label) for label in ("XYI", "ZIY", "IXX")]
    points = POINTS[0, [0, 1, 0], None]
    result = Estimator(threshold=0.05).run([(ANSATZ, observables, points)]).result()[0]
    assert calls == [6, 3]
    for row, column in np.ndindex(3, 3):
        circuit = pm.Circuit.from_qiskit(ANSATZ.assign_parameters(points[row, 0]))
        alone = pm.expectation(
            pm.PauliSum.from_qiskit(observables[column]), circuit, threshold=0.05
        )
        assert result.data.evs[row, column] == pytest.approx(alone.value, abs=1e-14)
        for name in ("error_bound", "discarded_norm"):
            assert result.metadata[name][row, column] == pytest.approx(getattr(alone, name))


def test_projectors_on_a_wide_circuit():
    circuit = QuantumCircuit(100)
    circuit.ry(0.6, 98)
    observable = SparseObservable.from_sparse_list([("01", [3, 98], 2)], 100)
    value = Estimator().run([(circuit, observable)]).result()[0].data.evs
    assert value == pytest.approx(2 * np.sin(0.3) ** 2)


@pytest.mark.parametrize(
    "write",
    [
        dict,
        SparsePauliOp.from_list,
        SparseObservable.from_list,
        lambda terms: {Pauli("-" + label): -value for label, value in terms},
        lambda terms: [[SparsePauliOp.from_list(terms)] * 3, [dict(terms)] * 3],
        lambda terms: np.array([dict(terms)] * 2),
    ],
)
@pytest.mark.parametrize(
    ("terms", "value"),
    [
        ([("ZI", 1e-7), ("IZ", 5e-9)], 1.05e-7),
        ([("ZZ", -1e-200)], -1e-200),
        ([("ZI", 0.0)], 0),
    ],
)
def test_no_term_is_too_small(write, terms, value):
    circuit = QuantumCircuit(2)
    circuit.rz(Parameter("a"), 0)
    for pub in (circuit, write(terms), [0.3]), [circuit, write(terms), [0.3], 0.0]:
        evs = Estimator().run([pub]).result()[0].data.evs
        assert evs.size
        np.testing.assert_allclose(evs, value, rtol=1e-14, atol=0)


def test_every_way_to_write_zero():
    z = SparsePauliOp("ZI")
    zeros = [z - z, (z - z).simplify(), SparseObservable.zero(2), {}]
    assert Estimator().run([(QuantumCircuit(2), zeros)]).result()[0].data.evs.tolist() == [0] * 4


def test_qiskits_own_containers():
    circuit = QuantumCircuit(2)
    circuit.x(0)
    paulis = PauliList(["IZ", "-ZI"])
    pubs = [(circuit, paulis), (circuit, ObservablesArray(paulis))]
    for result in Estimator().run([*pubs, EstimatorPub.coerce(pubs[0])]).result():
        assert result.data.evs.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("observable", "cause"),
    [
        (SparsePauliOp(["Z", "X"], [1, 1e-3j]), "not Hermitian"),
        (SparsePauliOp("Z", 1e-12j), "not Hermitian"),
        ("ZZ", "2 qubits, the circuit 1"),
        ([["Z"], ["Z", "X"]], "differ in length"),
    ],
)
def test_a_bad_observable_is_refused(observable, cause):
    with pytest.raises(ValueError, match=cause):
        Estimator().run([(QuantumCircuit(1), observable)])


def test_refusals():
    with pytest.raises(TypeError, match="did you mean 'threshold'"):
        Estimator(treshold=1e-6)
    circuit = QuantumCircuit(1, 1)
    with circuit.while_loop((circuit.clbits[0], 1)):
        circuit.x(0)
    with pytest.raises(ValueError, match="classical control"):
        Estimator().run([(circuit, "Z")])


def test_a_failure_on_one_rank_reaches_all_and_the_next_run_works():
    code = """
from qiskit.circuit import Gate, Parameter, QuantumCircuit
from paulium.qiskit import Estimator

world = pm.world()
odd = world.rank == 1
a, circuit = Parameter("a"), QuantumCircuit(1)
circuit.rx(1 / a, 0)
opaque = circuit.copy()
opaque.append(Gate("hidden", 1, []), [0])
good = circuit, "Z", [2.0]
for pubs, options in [
    ([(circuit, "ZZ" if odd else "Z", [2.0])], {}),
    ([good, (opaque if odd else circuit, "Z", [2.0])], {}),
    ([(circuit, "Z", [[2.0], [0.0 if odd else 1.0]])], {}),
    ([circuit] * odd, {}),
    ([good] * (1 + odd), {}),
    ([good], {"noise_model": "none" if odd else None}),
    ([good], {"default_precision": 0.1, "seed": -1 if odd else 1}),
]:
    try:
        Estimator(comm=world, **options).run(pubs)
    except Exception as error:
        os.write(1, f"{error}\\n".encode())
    assert np.isclose(Estimator(comm=world).run([good]).result()[0].data.evs, np.cos(0.5))
"""
    lines = sorted(script(code, ranks=2)[0].splitlines())
    assert lines[::2] == lines[1::2]
    assert [line.split(":")[0] for line in lines[::2]] == ["rank 1"] * 6 + ["ranks disagree"]
