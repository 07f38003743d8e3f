"""One point of a job: its tables as the arguments of a call."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

import paulium as pm
from paulium import _checks, _core
from paulium.cli.flags import FOLDERS, fixed_width
from paulium.files.circuit_files import has_circuit_suffix
from paulium.files.operator_files import Reading
from paulium.jobs import models, schema
from paulium.jobs.inputs import Inputs
from paulium.jobs.tables import Table, blaming, checked, unknown_key
from paulium.jobs.tasks import Task
from paulium.runtime.options import is_centered

_QUBIT = re.compile(r"\{q(?:\+([0-9]{1,9}))?\}")
_TROTTER_KEYS = ("time_step", "order", "steps")


@dataclass(frozen=True)
class Point:
    """The call is `task.function(observable, **arguments, **options)`."""

    task: Task
    observables: dict[str, Reading]
    arguments: dict[str, Any]
    options: dict[str, Any]


class UnknownParameterError(ValueError):
    def __init__(self, name: str, known: Collection[str]) -> None:
        hint = _checks.suggestion(name, known) if known else "it has none"
        super().__init__(f"parameters.{name}: the job has no such parameter: {hint}")
        self.name, self.known = name, known


class PointReader:
    def __init__(self, task: Task, source: dict[str, Any], inputs: Inputs) -> None:
        keys = [*task.required, *task.optional, *["state"] * task.has_state]
        for key in source.get("arguments", {}).keys() - keys:
            raise ValueError(unknown_key("arguments", key, keys))
        tables = {key: source[key] for key in source if key in schema.Tables.model_fields}
        self._task, self._top, self._inputs = task, checked(schema.Tables, tables), inputs
        # The order of the channels is that of the file.
        self._noise = {key: getattr(self._top.noise, key) for key in source.get("noise", {})}
        self._given = self._top.arguments.given()
        self._used: set[str] = set()
        self._default_state = "0"

    def read(self) -> Point:
        task, top = self._task, self._top
        self._require(top.arguments, "arguments.", *task.required)
        has_circuit = bool(task.circuit) and "times" not in self._given
        self._require(top, "", *[] if has_circuit else ["hamiltonian"])
        h = top.hamiltonian and models.hamiltonian(top.hamiltonian, self._inputs)
        observables = self._observables(h, has_circuit)
        width = fixed_width(reading.operator for reading in observables.values())
        if has_circuit:
            arguments = self._with_parameters(circuit := self._circuit(h, width))
            width = circuit.num_qubits
        else:
            self._refuse(top, "", "circuit", "noise")
            self._refuse(top.hamiltonian, "hamiltonian.", *_TROTTER_KEYS)
            arguments = {} if task.function is pm.ground_state else {task.circuit or "h": h}
            widths = (x.operator.num_qubits for x in observables.values())
            width = fixed_width([h]) or max(h.num_qubits, *widths)
        for name, reading in observables.items():
            _fitted(f"observables.{name}", reading.operator, width)
        if task.has_state:
            arguments["state"] = self._state(width)
        else:
            self._refuse(top, "", "state")
        for key in (key for key in (*task.required, *task.optional) if key in self._given):
            arguments[key] = self._argument(key, self._given[key], width)
        for name in (name for name in top.parameters if name not in self._used):
            raise UnknownParameterError(name, self._used)
        return Point(task, observables, arguments, self._options())

    def _require(self, table: Table, prefix: str, *keys: str) -> None:
        for key in (key for key in keys if key not in table.model_fields_set):
            raise ValueError(f"the key {prefix + key!r} is missing")

    def _refuse(self, table: Table, prefix: str, *keys: str) -> None:
        for key in filter(table.model_fields_set.__contains__, keys):
            task = repr(self._task.function.__name__)
            task += " with times" * (bool(self._task.circuit) and "times" in self._given)
            raise ValueError(f"the key {prefix + key!r} has no meaning for the task {task}")

    def _options(self) -> dict[str, Any]:
        if "thresholds" in self._task.required:
            self._refuse(self._top.options, "options.", "threshold")
        options: dict[str, Any] = self._top.options.given()
        if "symmetry" in options and "symmetry" in self._given:
            raise ValueError("options.symmetry and arguments.symmetry are the same: keep one")
        if "max_seconds" in options and "checkpoint" not in options:
            raise ValueError("options.max_seconds needs options.checkpoint, a folder to save to")
        # Job files of version 1 may have these where they do nothing.
        is_idle = {
            "checkpoint_every": "checkpoint" not in options,
            "seed": not (
                options.get("sample") or is_centered(options) or self._task.function is pm.echo
            ),
            "reorder": not self._task.takes("reorder"),
        }
        for key in [key for key in options if is_idle.get(key)]:
            warnings.warn(f"options.{key} does nothing in this job: leave it out", stacklevel=1)
            del options[key]
        return options | {x: self._inputs.folder / options[x] for x in FOLDERS if x in options}

    def _observables(self, h: pm.PauliSum | None, has_circuit: bool) -> dict[str, Reading]:
        if self._task.function is pm.ground_state:
            self._refuse(self._top, "", "observables")
            self._require_reference()
        is_about_h = has_circuit or self._task.function is pm.ground_state
        if h is not None and is_about_h and self._top.observables is None:
            return {"energy": Reading(h)}
        self._require(self._top, "", "observables")
        if not self._top.observables:
            raise ValueError('observables is empty: add a line such as z = "Z0"')
        observables = {}
        for name, given in self._top.observables.items():
            # The name becomes that of a file.
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(
                    f"the observable's name {name!r} may have letters, digits and _.+-"
                )
            if given == "hamiltonian" and h is not None:
                observables[name] = Reading(h)
            else:
                observables[name] = self._inputs.operator(f"observables.{name}", given)
        return observables

    def _require_reference(self) -> None:
        """Only a molecule has a state to start from by default."""
        if "state" in self._given or self._top.state is not None:
            return
        try:
            self._default_state = self._inputs.molecule(self._top.hamiltonian.file).hartree_fock
        except (AttributeError, ValueError):
            raise ValueError("the key 'state' is missing") from None

    def _circuit(self, h: pm.PauliSum | None, device_qubits: int) -> pm.Circuit:
        top, name = self._top, "circuit"
        if h is not None and top.circuit is None:
            name, step = "hamiltonian", models.trotter_step(top.hamiltonian, h)
        elif h is not None and top.hamiltonian.model_fields_set.intersection(_TROTTER_KEYS):
            raise ValueError("hamiltonian.time_step gives a circuit, and so does the key 'circuit'")
        elif isinstance(top.circuit, schema.Uccsd):
            self._require(top.hamiltonian or Table(), "hamiltonian.", "file")
            molecule = self._inputs.molecule(top.hamiltonian.file)
            step, self._default_state = pm.chemistry.uccsd(molecule), molecule.hartree_fock
        else:
            self._require(top, "", "circuit")
            step = models.circuit_step(top.circuit, self._inputs, device_qubits)
        if self._noise:
            step = step + models.noise_after(step, self._noise)
        with blaming(f"{name}.steps"):
            repeated: pm.Circuit = step * getattr(top, name).steps
        return repeated

    def _values(self, circuit: pm.Circuit) -> dict[str, float]:
        self._used.update(circuit.parameters)
        for name in (name for name in circuit.parameters if name not in self._top.parameters):
            raise ValueError(f"the key 'parameters.{name}' is missing")
        return {name: self._top.parameters[name] for name in circuit.parameters}

    def _with_parameters(self, circuit: pm.Circuit) -> dict[str, Any]:
        key = self._task.circuit
        if self._task.function is pm.gradient:
            return {key: circuit, "parameters": self._values(circuit)}
        if self._task.function is not pm.minimize:
            return {key: circuit.bind(values) if (values := self._values(circuit)) else circuit}
        if not circuit.parameters:
            raise ValueError('circuit has no parameters: give an angle a name, as in rx = "theta"')
        if self._top.parameters and "x0" in self._given:
            raise ValueError("arguments.x0 and parameters both give the start: keep one")
        return {key: circuit} | ({"x0": self._values(circuit)} if self._top.parameters else {})

    def _state(self, width: int) -> Any:
        if "state" in self._given and self._top.state is not None:
            raise ValueError("state and arguments.state are the same: keep one")
        given = self._top.given() | self._given
        # A value that nobody asked for would take time, and might not settle.
        if self._task.function is pm.estimate and given.get("overlaps") and "state" not in given:
            return None
        state = given.get("state", self._default_state)
        with blaming("arguments." * ("state" in self._given) + "state"):
            pm.PauliSum("I0" if width else "0", width).expectation(state)
        return state

    def _argument(self, key: str, given: Any, width: int) -> Any:
        if key in ("overlaps", "jumps"):
            names = (f"arguments.{key}[{k}]" for k in range(len(given)))
            return [op for x in zip(names, given, strict=True) for op in self._operators(*x, width)]
        if key == "kick":
            kick = self._kick(given, width)
            return kick.bind(self._values(kick))
        if key == "steps" and given > _core.MAX_GATES:
            raise ValueError(f"arguments.steps is past the limit of {_core.MAX_GATES:,}")
        return self._symmetry(given, width) if key == "symmetry" else given

    def _operators(self, name: str, given: Any, width: int) -> list[pm.PauliSum]:
        """Text with `{q}`, and perhaps `{q+1}`, stands for one operator for each q that fits."""
        each = [given]
        if isinstance(given, str) and (shifts := _QUBIT.findall(given)):
            count = width - max(int(shift or 0) for shift in shifts)
            each = [_at_qubit(given, qubit) for qubit in range(count)]
        return [_fitted(name, self._inputs.operator(name, one).operator, width) for one in each]

    def _kick(self, kick: Any, width: int) -> pm.Circuit:
        name = "arguments.kick"
        if isinstance(kick, list):
            return models.listed_gates(name, kick, width)
        if isinstance(kick, str) and not has_circuit_suffix(kick):
            with blaming(name):
                string = pm.PauliSum(pm.PauliString(kick))
            _fitted(name, string, width)
            return pm.Circuit(width).pauli_rotation(math.pi, kick)
        return self._inputs.circuit(name, kick if isinstance(kick, str) else kick.file, width)

    def _symmetry(self, given: Any, width: int) -> pm.Translation | None:
        name, model = "arguments.symmetry", self._top.hamiltonian
        if given is False:
            return None
        if given is True and not np.all(getattr(model, "periodic", False)):
            raise ValueError(f"{name} = true needs hamiltonian.periodic = true; or give a shape")
        table = dict(given) if isinstance(given, Table) else {"shape": given}
        shape, cell = table["shape"], table.get("cell")
        shape = models.lattice_shape("hamiltonian", model) if given is True else shape
        with blaming(name):
            usual = max(width // pm.Translation(shape).num_qubits, 1)
            symmetry = pm.Translation(shape, usual if cell is None else cell, table.get("momentum"))
        if symmetry.num_qubits != width:
            raise ValueError(f"{name} has {symmetry.num_qubits} qubits, but the job {width}")
        return symmetry


def _at_qubit(text: str, qubit: int) -> str:
    return _QUBIT.sub(lambda found: str(qubit + int(found[1] or 0)), text)


def _fitted(name: str, op: pm.PauliSum, width: int) -> pm.PauliSum:
    if op.num_qubits > width or (op._raw.fixed and op.num_qubits < width):
        raise ValueError(
            f"{name}: widths do not match: it has {op.num_qubits} qubits, the job {width}"
        )
    return op
