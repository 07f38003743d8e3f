"""The errors that an Aer `NoiseModel` adds to a circuit's instructions."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator
from typing import Any

from qiskit import QuantumCircuit
from qiskit import circuit as kinds
from qiskit.circuit import library

from paulium import _checks
from paulium.interop.qiskit.aer_errors import error_in, error_step
from paulium.interop.qiskit.flow import flow_steps
from paulium.interop.qiskit.gates import is_save, steps_of
from paulium.interop.qiskit.lindblad import is_lindblad
from paulium.interop.qiskit.meanings import controls_of
from paulium.interop.steps import Step

# Aer finds these by their names, whatever their labels.
_UNLABELLED = ("measure", "reset", "initialize", "diagonal", "multiplexer")


class DeviceNoise:
    """Places a model's errors as Aer does.

    It reads the model's own tables, at each use: `to_dict` lacks the passes, and a copy would miss
    errors that are added later.
    """

    def __init__(self, model: Any) -> None:
        aer = _checks.extra("qiskit_aer", "aer")
        if not isinstance(model, aer.noise.NoiseModel):
            raise _checks.wrong_type("noise_model", "a NoiseModel of qiskit_aer", model)
        self._model = model
        self._runnable = {"measure", *aer.AerSimulator().configuration().basis_gates}
        self._made: dict[int, tuple[Any, Step]] = {}
        self._delays: dict[tuple[Any, ...], Any] = {}

    def steps(self, instruction: Any, qubits: list[int]) -> Iterable[Step]:
        if instruction.is_control_flow():
            return flow_steps(instruction, lambda body: self._body(body, qubits))
        if instruction.name == "delay" and (passes := self._model._custom_noise_passes):
            delay = instruction.operation
            if not isinstance(delay.duration, numbers.Real):
                raise ValueError("noise_model relaxes delays, so give this one's duration a value")
            if (
                key := (delay.duration, delay.unit, delay.label, *qubits, *passes)
            ) not in self._delays:
                self._delays[key] = _passed(delay, qubits[0], passes)
            steps = (step for part in self._delays[key] for step in self._noisy(part, qubits))
            return [step._replace(noise=True) for step in steps]
        return self._noisy(instruction, qubits)

    def _body(self, body: Any, qubits: list[int]) -> Iterator[Step]:
        for inner in body.data:
            yield from self.steps(inner, [qubits[body.find_bit(q).index] for q in inner.qubits])

    def _noisy(self, instruction: Any, qubits: list[int]) -> Iterable[Step]:
        name, model = instruction.name, self._model
        closed, named = name.rpartition("_o")[0], model._noise_instructions
        is_known = closed in self._runnable or (closed in named and name not in named)
        if is_known and instruction.is_controlled_gate():
            # Aer runs an open control between X gates. Each has the label, and gets its error.
            gate = instruction.operation.to_mutable()
            x = kinds.CircuitInstruction(library.XGate(label=gate.label))
            opened = [qubit for qubit, value in controls_of(gate, qubits) if not value]
            flips = [step for qubit in opened for step in self._noisy(x, [qubit])]
            gate.ctrl_state = 2**gate.num_ctrl_qubits - 1
            return [*flips, *self._noisy(kinds.CircuitInstruction(gate), qubits), *flips]
        if name == "initialize" and 0 < len(instruction.params) < 2 ** len(qubits):
            # Aer makes a state that is given by a label or an integer with resets and gates.
            return self._body(instruction.operation.definition.decompose(), qubits)
        if name == "quantum_channel" and (error := error_in(instruction.operation)) is not None:
            return self._placed(error, qubits)
        steps = steps_of(instruction, qubits)
        if name in ("kraus", "barrier") or not qubits or is_save(instruction):
            return steps
        # A copied delay keeps a label that its operation, which Aer reads, has lost.
        label = instruction.operation.label if name == "delay" else instruction.label
        key = name if name in _UNLABELLED else label or name
        key = instruction.params[0] if name == "pauli" else key
        if name not in self._runnable:
            self._check_native(instruction, key)
        noise = self._error(key, qubits)
        if name != "measure":
            return [*steps, *noise]
        [measure] = steps
        readout = model._local_readout_errors.get(tuple(qubits), model._default_readout_error)
        chances = (0, 0) if readout is None else tuple(readout.probabilities[[0, 1], [1, 0]])
        return [*noise, measure._replace(data=measure.data._replace(flips=[chances]))]

    def _check_native(self, instruction: Any, key: str) -> None:
        """What Aer cannot run has the noise of its parts, and those depend on the transpiler."""
        model, name, named = self._model, instruction.name, self._model._noise_instructions
        if name in named and key not in named:
            raise ValueError(
                f"it goes by its label {key!r}, and noise_model has an error only for its name: "
                f"make the gate with label={name!r}, or add the error for {key!r}"
            )
        if key in named or name in model.basis_gates:
            return
        gates_are_clean = named <= {"measure", "reset", "delay"}
        only_gates = isinstance(instruction.operation, kinds.Gate | kinds.AnnotatedOperation)
        if not (model.is_ideal() or (gates_are_clean and only_gates)):
            raise ValueError(
                f"noise_model does not name {name}, and Aer cannot run it: "
                "call transpile(circuit, basis_gates=noise_model.basis_gates) first"
            )

    def _error(self, key: str, qubits: list[int]) -> list[Step]:
        local, default = self._model._local_quantum_errors, self._model._default_quantum_errors
        if None in local or None in default:
            raise ValueError("noise_model has an error for a gate with no label: give its name")
        if (error := local.get(key, {}).get(tuple(qubits), default.get(key))) is None:
            return []
        if error.num_qubits > len(qubits):
            raise ValueError(f"noise_model has an error on {error.num_qubits} qubits for {key}")
        return self._placed(error, qubits)

    def _placed(self, error: Any, qubits: list[int]) -> list[Step]:
        # Rates can be scaled in place, so they are read each time.
        if self._made.get(id(error), [None])[0] is not error or is_lindblad(error):
            self._made[id(error)] = error, error_step(error, list(range(error.num_qubits)))
        step = self._made[id(error)][1]
        return [step._replace(qubits=[qubits[k] for k in step.qubits])]


def _passed(delay: Any, qubit: int, passes: list[Any]) -> list[Any]:
    """The instructions that a model's passes make of a delay."""
    circuit = QuantumCircuit(qubit + 1)
    circuit.append(delay, [qubit])
    for each in passes:
        name = f"noise_model's {each.name()}"
        if getattr(each, "_ops", None) != (kinds.Delay,):
            raise ValueError(f"{name} is not for delays alone: run it on the circuit instead")
        try:
            circuit = each(circuit)
        except IndexError:
            raise ValueError(f"{name} has no relaxation times for qubit {qubit}") from None
    return list(circuit.data)
