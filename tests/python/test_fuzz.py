"""Seeded damage to each kind of input ends in a result or a refusal, never in a crash or a hang."""

import random
import warnings

import numpy as np
import pytest

import paulium as pm
from paulium.cli import main

PIECES = [*"IXYZxq0123456789 \t\n\r+-*.,;:#\"'()[]{}=ejD\0é−", "nan", "1e999", "9" * 30, "null"]
OPERATOR_FILES = [
    "Title\n0.5 XYI\n-1.0D-3 IZZ\n(1+2j) III\n",
    "QubitOperator:\n0.5 [X0 Y1] +\n(-1+0j) [Z12] +\n2 []",
    "h2 bk 12\nXYI\n0.5\nZ1 Z2\n(1+2j)\n",
    "X0, Y1;0,5\nZ2;-1,25\n",
    'name,label,real,imag\nh,"X0 Z1",0.5,0\nh,Y1,1,-2\n',
    "0.5 X0 Z2 - 1.2 Y1 +\n3",
    '{"h": {"XY": [0.5, 1], "ZI": 2, "II": {"re": 1, "im": 0}}, "x": [0, 1]}',
    '{"num_qubits": 2, "paulis": ["XY", "Z0"], "coeffs": [1, "2j"]}',
    '[["XY", 1], {"label": "ZZ", "coeff": 2}]',
]
JOB = {
    "version": "1",
    "state": '"0"',
    "circuit.model": '"kicked_ising"',
    "circuit.lattice": '"square"',
    "circuit.size": "2",
    "circuit.steps": "1",
    "circuit.rx": "0.3",
    "observables.z": '"Z0"',
    "observables.h.file": '"h.json"',
    "observables.h.key": '"h"',
    "observables.h.qubit_order": '"left"',
    "options.threshold": "1e-3",
    "options.max_terms": "100",
    "options.max_weight": "3",
    "options.max_memory": '"1GB"',
    "options.reorder": "true",
}
VALUES = ["0", "-1", "0.5", "nan", "inf", "true", '""', '"X"', "[1]", "{}", "1979-05-27", "9" * 400]
VALUES += [str(10**12), str(2**63 - 1)]


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        piece = rng.choice([rng.choice(PIECES), "", text[rng.randrange(len(text) + 1) :][:5]])
        text = text[:start] + piece + text[start + rng.choice([0, 1, 1, 4]) :]
    return text


def test_labels_and_text():
    rng, accepted = random.Random(1), 0
    for _ in range(5000):
        text = damaged(rng, rng.choice(["XIZY", "X0 Z12, Y70", "0.5 X0 - (1+2j) Y1 + 3"]))
        for kind in (pm.PauliString, pm.PauliSum):
            try:
                op = kind(text)
            except ValueError:
                continue
            accepted += 1
            assert kind(str(op)) == op, text
    assert 100 < accepted < 9000


def read_or_refuse(path):
    """The sum, or the refusal, which must name the file."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return pm.PauliSum.from_file(path)
        except ValueError as error:
            refusal = str(error)
    assert str(path) in refusal
    return refusal


@pytest.mark.parametrize("seed", range(len(OPERATOR_FILES)))
def test_operator_files(tmp_path, seed):
    rng, accepted = random.Random(seed), 0
    for k in range(300):
        path = tmp_path / str(k)
        path.write_bytes(damaged(rng, OPERATOR_FILES[seed]).encode())
        if isinstance(op := read_or_refuse(path), pm.PauliSum):
            accepted += 1
            assert np.isfinite(op.to_arrays()[2]).all()
    assert 0 < accepted < 300


@pytest.mark.parametrize("run", ["1", "1.", " ", ",", "X", "X1 ", "(", "[", "+", "1,", '"', "="])
def test_long_runs_do_not_make_the_patterns_backtrack(tmp_path, run):
    # At this length, quadratic work would run into the suite's time limit.
    path, long = tmp_path / "op", run * (200_000 // len(run))
    for text in (f"1 XX\n{long}?", f"1 XX\n({long}, ?) XX", f'{{"XX": 1, "X1{long}?": 1}}'):
        path.write_text(text)
        assert isinstance(read_or_refuse(path), str)


def checksum(words, start):
    places = np.arange(start + 1, start + 1 + len(words), dtype=np.uint64)
    mixed = words + places * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD1B54A32D192ED03)
    return (mixed ^ mixed >> np.uint64(32)).sum(dtype=np.uint64)


def test_saved_sums_whose_checksums_are_right(tmp_path):
    rng, path, accepted = random.Random(2), tmp_path / "sum", 0
    pm.PauliSum("0.5 X0 Z2 - 1.25j Y70 + 3 I", 100).save(path)
    whole = np.fromfile(path, "<u8")
    start = int(whole[2])
    extremes = [0, 1, 2, 3, 32, 64, 70, 2**31, 2**32 - 1, 2**32, 2**61, 0x7FF << 52, 2**64 - 1]
    for _ in range(1500):
        words = whole.copy()
        for _ in range(rng.randint(1, 2)):
            place = rng.choice([*range(1, 16), *range(start - 2, len(words))])
            words[place] = rng.choice([*extremes, rng.getrandbits(64)])
        words[3], words[4] = 0, checksum(words[start:], start)
        words[3] = checksum(words[:start], 0)
        path.unlink()
        words.tofile(path)
        if isinstance(op := read_or_refuse(path), pm.PauliSum):
            accepted += 1
            assert pm.PauliSum(op.to_dict(sparse=True)) == op, words
    assert 0 < accepted < 1500


def test_job_files(tmp_path, capsys):
    rng, path, statuses = random.Random(3), tmp_path / "job.toml", set()
    (tmp_path / "h.json").write_text('{"h": {"X0 Y1": 1}, "g": {"Z0": 1}}')
    jobs = [JOB | {key: value} for key in JOB for value in VALUES]
    texts = ["\n".join(f"{key} = {value}" for key, value in job.items()) for job in [JOB, *jobs]]
    path.write_text(texts[0])
    assert main(["run", str(path)]) == 0
    for text in texts + [damaged(rng, texts[0]) for _ in range(150)]:
        path.unlink(missing_ok=True)
        path.write_bytes(text.encode())
        status = main(["run", str(path)])
        last_line = capsys.readouterr().err.splitlines()[-1]
        assert status in (0, 2), f"{text}\n{last_line}"
        assert status == 0 or str(tmp_path) in last_line, f"{text}\n{last_line}"
        statuses.add(status)
    assert statuses == {0, 2}
