"""The errors that an Aer `NoiseModel` adds to a circuit's instructions."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from qiskit import circuit as kinds

from paulium import _checks
from paulium.interop.deferral import Flips
from paulium.interop.qiskit.aer_errors import error_step
from paulium.interop.qiskit.flow import flow_steps
from paulium.interop.qiskit.gates import steps_of
from paulium.interop.steps import Step

_CHANNELS = ("kraus", "quantum_channel")


class DeviceNoise:
    """As in Aer, an error for an instruction's own qubits takes the place of that for all."""

    def __init__(self, model: Any) -> None:
        if not isinstance(model, _checks.extra("qiskit_aer.noise", "aer").NoiseModel):
            raise _checks.wrong_type("noise_model", "a NoiseModel of qiskit_aer", model)
        self._basis = set(model.basis_gates)
        self._errors: dict[tuple[str, tuple[int, ...] | None], Any] = {}
        self._readouts: dict[tuple[int, ...] | None, Any] = {}
        self._made: dict[int, Step] = {}
        # The qubits whose last instruction is a delay, and whether one has gone without a channel.
        self._idle: set[int] = set()
        self._missed_delay = False
        self._untranspiled: set[str] = set()
        for error in model.to_dict()["errors"]:
            for qubits in map(tuple, error["gate_qubits"]) if "gate_qubits" in error else [None]:
                if error["type"] == "roerror":
                    self._readouts[qubits] = error["probabilities"]
                else:
                    self._errors |= {(name, qubits): error for name in error["operations"]}

    def steps(self, instruction: Any, qubits: list[int]) -> Iterable[Step]:
        if instruction.is_control_flow():
            return flow_steps(instruction, lambda body: self._body(body, qubits))
        steps, noise = steps_of(instruction, qubits), self._noise(instruction, qubits)
        if instruction.name != "measure":
            return [*steps, *noise]
        [measure] = steps
        return [*noise, measure._replace(data=measure.data._replace(flips=[self._flips(qubits)]))]

    def warn(self, stacklevel: int) -> None:
        """Of the noise that the circuits since the last call may have missed."""
        doubts = []
        if self._readouts:
            doubts.append("its readout errors do not act on the observable, which is not measured")
        if self._idle or self._missed_delay:
            doubts.append(
                "a delay gets no relaxation, which Aer keeps out of a model's public description: "
                "run its RelaxationNoisePass on the circuit first"
            )
        if self._untranspiled and self._errors:
            doubts.append(
                f"{', '.join(sorted(self._untranspiled))} got no noise, and is not among its "
                "basis_gates: transpile the circuit first"
            )
        self._idle, self._missed_delay, self._untranspiled = set(), False, set()
        for doubt in doubts:
            warnings.warn(f"noise_model: {doubt}", stacklevel=stacklevel + 1)

    def _body(self, body: Any, qubits: list[int]) -> Iterator[Step]:
        for inner in body.data:
            yield from self.steps(inner, [qubits[body.find_bit(q).index] for q in inner.qubits])

    def _noise(self, instruction: Any, qubits: list[int]) -> list[Step]:
        name = instruction.name
        self._missed_delay |= name not in _CHANNELS and not self._idle.isdisjoint(qubits)
        self._idle.difference_update(qubits)
        if name == "delay":
            self._idle.update(qubits)
        if name in (*_CHANNELS, "barrier"):
            return []
        is_gate = instruction.is_standard_gate() or isinstance(instruction.operation, kinds.Gate)
        # Aer knows a PauliGate by its letters.
        key = (is_gate and instruction.label) or (
            instruction.params[0] if name == "pauli" else name
        )
        error = self._errors.get((key, tuple(qubits))) or self._errors.get((key, None))
        if error is None:
            if len(qubits) > 1 and name not in self._basis:
                self._untranspiled.add(name)
            return []
        if id(error) not in self._made:
            width = 1 + max(q for c in error["instructions"] for gate in c for q in gate["qubits"])
            self._made[id(error)] = error_step(error, list(range(width)))
        step = self._made[id(error)]
        if len(step.qubits) > len(qubits):
            raise ValueError(f"noise_model has an error on {len(step.qubits)} qubits for it")
        return [step._replace(qubits=[qubits[k] for k in step.qubits])]

    def _flips(self, qubits: list[int]) -> Flips:
        chances = self._readouts.get(tuple(qubits)) or self._readouts.get(None)
        return (chances[0][1], chances[1][0]) if chances else (0, 0)
