"""Random OpenQASM programs against the dense matrices that their generator meant."""

import openqasm3
import pytest

import paulium as pm
from paulium.interop.qasm import syntax
from qasm_matrices import assert_acts_as, product
from qasm_programs import Program
from support import FULL


@pytest.mark.parametrize("seed", range(500 if FULL else 20))
@pytest.mark.parametrize("version", [2, 3])
def test_a_program_acts_as_it_was_meant_to(tmp_path, version, seed):
    program = Program(version, seed)
    circuit = pm.Circuit.from_file(program.write(tmp_path))
    if circuit.parameters:
        circuit = circuit.bind(program.inputs)
    assert_acts_as(circuit, product(program.gates, program.qubits))


@pytest.mark.parametrize("seed", range(40 if FULL else 2))
def test_parsing_by_statement_gives_the_reference_parsers_tree(seed):
    for text in Program(3, seed).files.values():
        whole = openqasm3.parse(text + "\nx q;").statements[:-1]
        assert list(syntax.parse(text)) == [(node.span.start_line, node) for node in whole]
