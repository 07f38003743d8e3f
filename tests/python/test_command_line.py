import json

import numpy as np
import pytest

from paulium.cli import main
from support import command, shared_data

BELL = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; ry(0.3) q[0]; cx q[0], q[1];'


@pytest.fixture(autouse=True)
def in_a_folder_with_a_circuit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bell.qasm").write_text(BELL)


def test_expect_takes_text_or_a_file(capsys, tmp_path):
    (tmp_path / "op.txt").write_text("# A comment\nX0 X1\n\nX0 X1 -\nZ0\n")
    for observable in ("2 X0 X1 - Z0", "op.txt"):
        assert main(["expect", "bell.qasm", observable, "--json", "--state", "01"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert printed["value"] == pytest.approx(2 * np.sin(0.3) - np.cos(0.3))
        assert {"error_bound", "discarded_norm", "stats"} < printed.keys()


def test_expect_says_which_qubit_order_it_used(capsys, tmp_path):
    (tmp_path / "ops.json").write_text('{"a": {"ZI": 1}, "b": {"XX": 1}}')
    for observable in (["ops.json", "--key", "a"], ["ZI"]):
        arguments = ["expect", "bell.qasm", *observable, "--state", "01"]
        assert main([*arguments, "--qubit-order", "right", "--json"]) == 0
        out, err = capsys.readouterr()
        assert (json.loads(out)["qubit_order"], err) == ("right", "")
        assert json.loads(out)["value"] == pytest.approx(-np.cos(0.3))
        assert main(arguments) == 0
        out, err = capsys.readouterr()
        assert float(out.split()[1]) == pytest.approx(np.cos(0.3))
        assert "qubit_order     left" in out
        assert ("--qubit-order" in err) == (observable != ["ZI"])


def test_info_reads_the_chosen_operator(capsys):
    path = str(shared_data("hamiltonians/qedc/h004_chain_001_00.json"))
    assert main(["info", path]) == 2
    assert "'paired_hamiltonian'" in capsys.readouterr().err
    assert main(["info", path, "--key", "jordan_wigner_hamiltonian", "--json"]) == 0
    facts = {"kind": "operator", "qubits": 8, "terms": 185, "qubit_order": "right"}
    assert json.loads(capsys.readouterr().out) == facts


@pytest.mark.parametrize(("name", "energy"), [("H2", -1.1372704), ("H4", -1.9778374)])
def test_a_published_circuit_and_hamiltonian_give_the_published_energy(capsys, name, energy):
    files = (f"{name}_UCCSD.qasm", f"mol_{name}_qubitham.data")
    paths = [str(shared_data("hamiltonians/tangelo/" + file)) for file in files]
    assert main(["expect", *paths, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == pytest.approx(energy, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["expect", "none.qasm", "Z0"], "none.qasm: No such file"),
        (["expect", "bell.qasm", "none.txt"], "none.txt: No such file"),
        (["expect", "bell.qasm", "Z9"], "qubit 9"),
        (["expect", "bell.qasm", "Z0", "--threshold", "nan"], "threshold"),
        (["expect", "bell.qasm", "Z0", "--threshold", "small"], "--threshold"),
        (["expect", "bell.qasm", "none.json"], "none.json: No such file"),
        (["expect", "bell.qasm", "Z0", "--key", "h"], "--key needs a file"),
        (["simulate"], "invalid choice"),
    ],
)
def test_bad_input_exits_2_with_one_line(capsys, arguments, cause):
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_info_describes_the_installation_or_a_file(capsys):
    assert main(["info", "--json"]) == main(["info", "bell.qasm", "--json"]) == 0
    installation, circuit = map(json.loads, capsys.readouterr().out.splitlines())
    assert installation["simd"] in installation["simd_levels"]
    assert circuit["gate_counts"] == {"ry": 1, "cx": 1}


def test_the_demo_follows_the_published_curve(tmp_path):
    exact = np.loadtxt(shared_data("kicked_ising/begusic2024/exact.csv"), delimiter=",", skiprows=1)
    rows = np.loadtxt(command("demo")[0].splitlines()[3:12], usecols=(0, 1, 2))
    np.testing.assert_allclose(rows[:, [0, 2]], exact[::2, :2], atol=1e-4)
    np.testing.assert_allclose(rows[:, 1], exact[::2, 1], atol=1e-3)
    assert (tmp_path / "paulium-demo.png").read_bytes().startswith(b"\x89PNG")


def test_two_ranks_print_the_value_of_one_process():
    path = shared_data("tracker/floquet_ising/floquet_mixed_field_ising_mag_51qx16c.qasm")
    arguments = ("expect", path, "Z25", "--threshold", "2e-4", "--json")
    one, two = (json.loads(command(*arguments, ranks=ranks)[0]) for ranks in (None, 2))
    assert one["stats"]["peak_terms"] > 10**6
    assert (two["value"], two["stats"]["ranks"]) == (one["value"], 2)


def test_under_mpiexec_only_rank_0_reports_bad_input():
    _, err = command("expect", "bell.qasm", "Z9", ranks=2, status=2)
    assert err.count("qubit 9") == 1
    assert "Traceback" not in err
