"""Each task from a job file, against the Python call."""

import csv
import dataclasses
import json
import signal

import numpy as np
import pytest

import paulium as pm
from paulium.cli import main
from support import command, script, shared_data

XXZ = """
[hamiltonian]
model = "heisenberg"
lattice = "chain"
size = 8
periodic = true
jz = 0.5
"""
KICKED = """
[circuit]
model = "kicked_ising"
lattice = "square"
size = [2, 3]
rx = "a"
rzz = 0.4
steps = 3
"""
EDGES, GRID = pm.lattices.chain(8, periodic=True), pm.lattices.square(2, 3)
H = pm.models.heisenberg(EDGES, jz=0.5)
ANSATZ = pm.models.kicked_ising(GRID, pm.Parameter("a"), 0.4) * 3
TOTAL_X = " + ".join(f"X{q}" for q in range(8))


def noisy_expectation():
    step = pm.models.kicked_ising(GRID, 0.3, 0.4).depolarize2(0.02, GRID)
    step.amplitude_damping([0.1, 0.2], [0, 4]).pauli_lindblad(["X0 Z1"], [-0.01]).dephase(
        0.01, range(6)
    )
    return pm.expectation("Z1", step * 3, "+", threshold=1e-5)


CASES = {
    "expectation": (
        f"""state = "+"{KICKED}[parameters]\na = 0.3\n[noise]\ndepolarize2 = 0.02
amplitude_damping = {{ gamma = [0.1, 0.2], qubits = [0, 4] }}
pauli_lindblad = {{ generators = ["X0 Z1"], rates = [-0.01] }}\ndephase = 0.01
[observables]\no = "Z1"\n[options]\nthreshold = 1e-5""",
        noisy_expectation,
    ),
    "time_series": (
        f"""state = "01010101"{XXZ}time_step = 0.1\norder = 2\n[observables]\no = "Z3"
[arguments]\nsteps = 4\noverlaps = ["Z{{q}}", "1j Z3"]\n[options]\nthreshold = 1e-4""",
        lambda: pm.time_series(
            "Z3",
            pm.trotter(H, 0.1, 1, 2),
            4,
            "01010101",
            [*(f"Z{q}" for q in range(8)), "1j Z3"],
            threshold=1e-4,
        ),
    ),
    "converge": (
        f"""{KICKED}[parameters]\na = 0.3\n[observables]\no = "Z1"
[arguments]\nthresholds = [1e-4, 1e-5, 1e-6]""",
        lambda: pm.converge("Z1", ANSATZ, [1e-4, 1e-5, 1e-6], parameters=[0.3]),
    ),
    "gradient": (
        f'{KICKED}[parameters]\na = 0.3\n[observables]\no = "Z1 + X2"\n[options]\nthreshold = 1e-5',
        lambda: pm.gradient("Z1 + X2", ANSATZ, parameters=[0.3], threshold=1e-5),
    ),
    "minimize": (
        f"""{KICKED}[hamiltonian]\nterms = "Z0 + Z1 Z2"\n[observables]\no = "hamiltonian"
[arguments]\nx0 = [0.5]\n[options]\nthreshold = 1e-6\ncheckpoint = "saved" """,
        lambda: pm.minimize("Z0 + Z1 Z2", ANSATZ, x0=[0.5], threshold=1e-6),
    ),
    "echo": (
        f"""{KICKED}[parameters]\na = 0.3\n[observables]\no = "Z1"\n[options]\nseed = 5
[arguments]\nkick = [["rx", 0.2, [0, 4]]]\nthresholds = [1e-2, 5e-3, 2e-3]\nseeds = 3""",
        lambda: pm.echo(
            "Z1", ANSATZ.bind([0.3]), pm.Circuit(6).rx(0.2, [0, 4]), [1e-2, 5e-3, 2e-3], 3, seed=5
        ),
    ),
    "evolve": (
        f"""state = "+"{XXZ}[observables]\no = "{TOTAL_X}"\n[options]\nthreshold = 1e-5
[arguments]\ntimes = [0.1, 0.2]\njumps = "0.3 Z{{q}}"\noverlaps = ["X1"]\nsymmetry = true""",
        lambda: pm.evolve(
            TOTAL_X,
            H,
            [0.1, 0.2],
            [f"0.3 Z{q}" for q in range(8)],
            "+",
            ["X1"],
            symmetry=pm.Translation(8),
            threshold=1e-5,
        ),
    ),
    "lanczos": (
        f'{XXZ}[observables]\no = "Z3"\n[arguments]\nsteps = 6',
        lambda: pm.lanczos(H, "Z3", 6),
    ),
}


@pytest.fixture
def job(tmp_path):
    return tmp_path / "job.toml"


def results_of(job):
    return json.loads(job.with_suffix(".json").read_text())["results"]


@pytest.mark.parametrize("task", CASES)
def test_a_task_on_two_ranks_has_the_bits_of_the_python_call(job, task):
    text, call = CASES[task]
    job.write_text(f'task = "{task}"\n{text}')
    command("run", job, ranks=2)
    found, wanted = results_of(job)["o"], call()
    assert found["stats"]["ranks"] == 2
    for name in {field.name for field in dataclasses.fields(wanted)} - {"stats", "operator"}:
        value = getattr(wanted, name)
        if np.iscomplexobj(value):
            value = np.stack([value.real, value.imag], -1)
        if name == "parts":
            assert found[name] == pytest.approx(vars(value), rel=1e-9)
        elif name in ("error_bound", "discarded_norm", "uncertainty"):
            assert found[name] == pytest.approx(value, rel=1e-9)
        else:
            assert found[name] == np.asarray(value).tolist()
    assert job.with_suffix(".csv").exists() == (task in ("time_series", "evolve", "lanczos"))


def test_a_series_has_a_table_and_may_save_its_operator(job):
    text, call = CASES["time_series"]
    job.write_text(f'task = "time_series"\n{text}\n[output]\noperators = "ops"')
    assert main(["run", str(job)]) == 0
    with job.with_suffix(".csv").open() as file:
        rows, wanted = list(csv.DictReader(file)), call()
    assert [float(row["value"]) for row in rows] == wanted.values.tolist()
    assert [float(row["overlap Z2"]) for row in rows] == wanted.overlaps[:, 2].real.tolist()
    assert (rows[0]["step"], rows[0]["overlap 1j Z3 imag"]) == ("0", "-1.0")
    assert pm.load(job.parent / "ops" / "o.paulium") == wanted.operator


def test_a_pattern_gives_an_operator_on_each_bond(job):
    job.write_text(
        'task = "time_series"\n' + CASES["time_series"][0].replace("Z{q}", "X{q} Y{q+1}")
    )
    assert main(["run", str(job), "--set", "hamiltonian.time_step=.5", "--threshold", "0.1"]) == 0
    assert results_of(job)["o"]["labels"][:-1] == [f"X{q} Y{q + 1}" for q in range(7)]


def test_a_molecule_needs_only_its_file(job):
    file = shared_data("fcidump/H2O_sto3g.fcidump")
    job.write_text(f"""task = "minimize"\nhamiltonian.file = "{file}"
circuit.model = "uccsd"\noptions.threshold = 1e-6""")
    assert main(["run", str(job)]) == 0
    water = pm.chemistry.read_fcidump(file)
    ansatz = pm.chemistry.uccsd(water)
    wanted = pm.minimize(water.hamiltonian, ansatz, water.hartree_fock, threshold=1e-6)
    found = results_of(job)["energy"]
    assert (found["value"], found["parameters"]) == (wanted.value, list(ansatz.parameters))


def test_the_command_line_sets_any_key_and_needs_no_file(job, capsys):
    settings = ["hamiltonian.terms=Z0", "observables.x=X0", "arguments.steps=3"]
    assert main(["run", "--task", "lanczos", *(f"--set={text}" for text in settings)]) == 0
    assert json.loads(capsys.readouterr().out)["results"]["x"]["b"] == [2]
    job.write_text('circuit = { num_qubits = 2, gates = [["rx", 0.1, 0]] }\nobservables.y = "Y0"')
    assert main(["run", str(job), "--check"]) == 0
    assert not job.with_suffix(".json").exists()
    assert main(["run", str(job), "--set", "state=10", "--threshold", "0.01"]) == 0
    assert results_of(job)["y"]["value"] == np.sin(0.1)


@pytest.mark.parametrize(
    ("task", "old", "new", "cause"),
    [
        ("expectation", "a = 0.3", "", "'parameters.a' is missing"),
        ("expectation", "a = 0.3", "a = 0.3\nb = 1", "parameters.b: the job has no such"),
        ("expectation", "a = 0.3", "a = nan", "parameters.a must be finite"),
        ("expectation", "= 0.02", "= 2", "noise.depolarize2: "),
        ("expectation", "dephase", "dephasing", "'noise.dephasing': did you mean 'dephase'"),
        ("expectation", "X0 Z1", "X9", "noise.pauli_lindblad: "),
        ("expectation", '"+"', '"+0"', "state: widths do not match"),
        ("expectation", "1e-5", "-1", "options.threshold must be"),
        ("expectation", "1e-5", "0\nmax_seconds = 5", "needs options.checkpoint"),
        ("expectation", "rzz = 0.4", "rzz = [1, 2]", "circuit.rzz: "),
        ("time_series", "steps = 4", "", "'arguments.steps' is missing"),
        ("time_series", "steps = 4", "steps = -1", "arguments.steps must be 0 or more"),
        ("time_series", "1j Z3", "Z8", "arguments.overlaps[1]: widths"),
        ("time_series", "time_step = 0.1", "", "'hamiltonian.time_step' is missing"),
        ("time_series", "order = 2", "order = 3", "hamiltonian.order must be"),
        ("time_series", "jz = 0.5", "jz = [1, 2]", "hamiltonian.jz must be one value"),
        ("time_series", "jz", "hx", "unknown key 'hamiltonian.hx'"),
        ("time_series", "1e-4", "1e-4\nsample = true", "options.sample"),
        ("converge", "1e-5,", "-1,", "arguments.thresholds"),
        ("converge", "[arguments]", "[options]\nthreshold = 0\n[arguments]", "options.threshold"),
        ("gradient", "X2", "1j X2", "observables.o"),
        ("minimize", "[0.5]", "[0.5, 1]", "arguments.x0 must have"),
        ("minimize", "x0", 'method = "best"\nx0', "arguments.method"),
        ("minimize", "threshold = 1e-6", "", "options.threshold"),
        ("echo", '"rx", 0.2', '"to_qiskit", 0.2', "arguments.kick[0]: unknown gate"),
        ("echo", "0.2, ", "", "arguments.kick[0]: rx must be followed by: angle, qubits"),
        ("evolve", "0.1, 0.2", "0.2, 0.1", "arguments.times must be"),
        ("evolve", "X0 + ", "", "observables.o is not invariant"),
        ("evolve", "0.3 Z{q}", "Z0", "arguments.jumps is not invariant"),
        ("evolve", "periodic = true", "", "needs hamiltonian.periodic"),
        ("lanczos", "[arguments]", "[noise]\n[arguments]", "'noise' has no meaning"),
        ("lanczos", "jz", "time_step", "'hamiltonian.time_step' has no meaning"),
        ("lanczos", "jz = 0.5", 'file = "h.txt"', "exactly one of"),
        ("lanczos", '"Z3"', '{ file = "no.txt" }', "observables.o.file: "),
        ("evolve", "symmetry = true", "symmetry = 5", "arguments.symmetry has 5 qubits"),
        ("expectation", '"+"', "[0, 1, 0, 1]", "state must be text"),
        ("expectation", '"a"', '"pi/2"', "circuit.rx must be a number"),
        ("expectation", 'state = "+"', "threshold = 0", "belongs under [options]"),
        ("time_series", "steps = 4", "steps = 1000000000000", "arguments.steps is past"),
        ("echo", '[["rx", 0.2, [0, 4]]]', '"X9"', "arguments.kick: widths"),
        ("lanczos", "steps", "step", "'arguments.step': did you mean 'steps'"),
        ("lanczos", "[arguments]", '[output]\noperators = "o"\n[arguments]', "output.operators"),
    ],
)
def test_a_fault_is_found_before_the_work_and_names_its_key(job, capsys, task, old, new, cause):
    job.write_text(f'task = "{task}"\n' + CASES[task][0].replace(old, new))
    assert main(["run", str(job), "--check"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_script_saves_and_stops_on_a_signal(tmp_path):
    code = """
import signal
op, circuit = tilted_ising(3, 4)
def send(done, *_):
    if done and pm.world().rank == 1:
        os.kill(os.getpid(), signal.SIGUSR1)
options = {"checkpoint": sys.argv[1], "comm": pm.world()}
with pm.save_on_signals():
    try:
        pm.expectation(op, circuit, progress=send, **options)
    except pm.Checkpointed as stop:
        status = stop.exit_status
found = pm.expectation(op, circuit, **options)
assert found.stats.resumed_from_gate > 0 and found.value == pm.expectation(op, circuit).value
if pm.world().rank == 0:
    print(status, int(signal.getsignal(signal.SIGUSR1)))
"""
    assert script(code, tmp_path, ranks=2)[0].split() == ["75", str(int(signal.SIG_DFL))]
