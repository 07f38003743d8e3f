"""One point of a job: its tables as the arguments of a call."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paulium as pm
from paulium import _checks, _core
from paulium.cli.flags import FLAGS, FOLDERS, fixed_width
from paulium.files.circuit_files import has_circuit_suffix
from paulium.files.operator_files import Reading
from paulium.jobs import models as job_models
from paulium.jobs.inputs import Inputs, fitted
from paulium.jobs.tables import Table, blaming
from paulium.jobs.tasks import TASKS, Task


@dataclass(frozen=True)
class Point:
    """The call is `task.function(observable, **arguments, **options)`."""

    task: Task
    observables: dict[str, Reading]
    arguments: dict[str, Any]
    options: dict[str, Any]
    files: list[Path]


class UnknownParameterError(ValueError):
    def __init__(self, name: str, known: Collection[str]) -> None:
        hint = _checks.suggestion(name, known) if known else "it has none"
        super().__init__(f"parameters.{name}: the job has no such parameter: {hint}")
        self.name, self.known = name, known


def read_point(top: Table, inputs: Inputs) -> Point:
    inputs.named.clear()
    return _PointReader(top, inputs).read()


class _PointReader:
    def __init__(self, top: Table, inputs: Inputs) -> None:
        self._top, self._inputs = top, inputs
        self._name = top.choice("task", TASKS, "expectation")
        self._task = TASKS[self._name]
        self._given = top.table("arguments", {})
        self._parameters = top.table("parameters", {})
        self._used: set[str] = set()
        self._model = top.table("hamiltonian", {})
        self._hamiltonian: pm.PauliSum | None = None
        self._default_state = "0"

    def read(self) -> Point:
        task, top = self._task, self._top
        self._given.allow([*task.required, *task.optional, *["state"] * task.has_state])
        options = self._options()
        if "hamiltonian" in top or not task.circuit:
            self._hamiltonian = job_models.read_hamiltonian(top.table("hamiltonian"), self._inputs)
        observables = self._observables()
        width = fixed_width(reading.operator for reading in observables.values())
        arguments: dict[str, Any] = {}
        if task.circuit:
            arguments |= self._with_parameters(circuit := self._circuit(width))
            width = circuit.num_qubits
        else:
            self._refuse(top, "circuit", "noise")
            self._refuse(self._model, "time_step", "order", "steps")
            arguments["h"] = h = self._hamiltonian or pm.PauliSum()
            operators = [h, *(reading.operator for reading in observables.values())]
            width = fixed_width([h]) or max(op.num_qubits for op in operators)
        for name, reading in observables.items():
            fitted(f"observables.{name}", reading.operator, width)
        if task.has_state:
            arguments["state"] = self._state(width)
        else:
            self._refuse(top, "state")
        for key in (*task.required, *(key for key in task.optional if key in self._given)):
            arguments[key] = self._argument(key, width)
        self._refuse_unused_parameters()
        if "steps" in arguments and arguments["steps"] > _core.MAX_GATES:
            raise ValueError(f"arguments.steps is past the limit of {_core.MAX_GATES:,}")
        return Point(task, observables, arguments, options, list(self._inputs.named))

    def _refuse(self, table: Table, *keys: str) -> None:
        for key in map(table.full, filter(table.__contains__, keys)):
            raise ValueError(f"the key {key!r} has no meaning for the task {self._name!r}")

    def _refuse_unused_parameters(self) -> None:
        for name in self._parameters.entries:
            if name not in self._used:
                raise UnknownParameterError(name, self._used)

    def _options(self) -> dict[str, Any]:
        table = self._top.table("options", {})
        table.allow(FLAGS)
        if "thresholds" in self._task.required:
            self._refuse(table, "threshold")
        options = dict(table.entries)
        for key in filter(table.__contains__, FOLDERS):
            options[key] = self._inputs.folder / table.get(key, str)
        table.get("progress", bool, None)
        for key in ("max_seconds", "checkpoint_every"):
            if not table.get(key, float, 0) >= 0:
                raise ValueError(f"options.{key} must be 0 or more")
        if "max_seconds" in table and "checkpoint" not in table:
            raise ValueError("options.max_seconds needs options.checkpoint, a folder to save to")
        return options

    def _observables(self) -> dict[str, Reading]:
        has_energy = self._hamiltonian is not None and self._task.circuit
        table = self._top.table("observables", {"energy": "hamiltonian"} if has_energy else ...)
        if not table.entries:
            raise ValueError('observables is empty: add a line such as z = "Z0"')
        observables = {}
        for name, value in table.entries.items():
            # The name becomes that of a file.
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(
                    f"the observable's name {name!r} may have letters, digits and _.+-"
                )
            if value == "hamiltonian" and self._hamiltonian is not None:
                observables[name] = Reading(self._hamiltonian)
            else:
                observables[name] = self._inputs.operator(table.full(name), value)
        return observables

    def _circuit(self, device_qubits: int) -> pm.Circuit:
        top, model = self._top, self._model
        if self._hamiltonian is not None and "circuit" not in top:
            table, step = model, job_models.trotter_step(model, self._hamiltonian)
        elif model.entries.keys() & {"time_step", "order", "steps"}:
            raise ValueError("hamiltonian.time_step gives a circuit, and so does the key 'circuit'")
        elif (table := top.table("circuit")).entries.get("model") == "uccsd":
            table.allow(["model", "steps"])
            molecule = self._inputs.molecule(top.table("hamiltonian"))
            step, self._default_state = pm.chemistry.uccsd(molecule), molecule.hartree_fock
        else:
            step = job_models.circuit_step(table, self._inputs, device_qubits)
        if "noise" in top:
            step += job_models.noise_after(top.table("noise"), step)
        with blaming(table.full("steps")):
            return step * table.count("steps", 0, 1)

    def _values(self, circuit: pm.Circuit) -> dict[str, float]:
        self._used.update(circuit.parameters)
        for name in circuit.parameters:
            self._parameters.get(name, float)
        return {name: self._parameters.numbers(name) for name in circuit.parameters}

    def _with_parameters(self, circuit: pm.Circuit) -> dict[str, Any]:
        key = self._task.circuit
        if self._name == "gradient":
            return {key: circuit, "parameters": self._values(circuit)}
        if self._name != "minimize":
            return {key: circuit.bind(values) if (values := self._values(circuit)) else circuit}
        if not circuit.parameters:
            raise ValueError('circuit has no parameters: give an angle a name, as in rx = "theta"')
        if self._parameters.entries and "x0" in self._given:
            raise ValueError("arguments.x0 and parameters both give the start: keep one")
        return {key: circuit} | ({"x0": self._values(circuit)} if self._parameters.entries else {})

    def _state(self, width: int) -> Any:
        if "state" in self._given and "state" in self._top:
            raise ValueError("state and arguments.state are the same: keep one")
        table = self._given if "state" in self._given else self._top
        state = table.get("state", (str, list), self._default_state)
        if isinstance(state, list):
            vectors = state if state and isinstance(table.numbers("state")[0], list) else [state]
            if not all(isinstance(vector, list) and len(vector) == 3 for vector in vectors):
                kinds = 'text such as "01+", or Bloch vectors [x, y, z]'
                raise ValueError(f"{table.full('state')} must be {kinds}")
        with blaming(table.full("state")):
            pm.PauliSum("I0" if width else "0", width).expectation(state)
        return state

    def _argument(self, key: str, width: int) -> Any:
        given = self._given
        if key in ("steps", "max_rounds", "seeds"):
            return given.count(key, least=int(key == "seeds"))
        if key in ("overlaps", "jumps"):
            return self._inputs.operators(given, key, width)
        if key == "method":
            return given.get(key, str)
        if key == "symmetry":
            return self._symmetry(width)
        if key == "kick":
            kick = self._kick(width)
            return kick.bind(self._values(kick))
        if key == "x0" and isinstance(given.entries[key], dict):
            start = given.table(key)
            return {name: start.numbers(name) for name in start.entries}
        if key in ("tolerance", "radius"):
            if key == "radius" and not given.get(key, float) > 0:
                raise ValueError("arguments.radius must be above 0")
            given.get(key, float)
        elif not given.get(key, list):
            raise ValueError(f"{given.full(key)} is empty")
        return given.numbers(key)

    def _kick(self, width: int) -> pm.Circuit:
        name, kick = self._given.full("kick"), self._given.get("kick", (str, list, dict))
        if isinstance(kick, list):
            return job_models.listed_gates(self._given, "kick", width)
        if isinstance(kick, str) and not has_circuit_suffix(kick):
            with blaming(name):
                fitted(name, pm.PauliSum(pm.PauliString(kick)), width)
            return pm.Circuit(width).pauli_rotation(math.pi, kick)
        table = Table(name, kick if isinstance(kick, dict) else {"file": kick})
        table.allow(["file"])
        return self._inputs.circuit(table, width)

    def _symmetry(self, width: int) -> pm.Translation | None:
        name, given = "arguments.symmetry", self._given.get("symmetry", (bool, int, list, dict))
        if given is False:
            return None
        if given is True and not self._model.get("periodic", bool, False):
            raise ValueError(f"{name} = true needs hamiltonian.periodic = true; or give a shape")
        table = Table(name, given if isinstance(given, dict) else {"shape": given})
        table.allow(["shape", "cell"])
        shape = (
            job_models.lattice_shape(self._model)
            if given is True
            else table.get("shape", (int, list))
        )
        with blaming(name):
            sites = pm.Translation(shape).num_qubits
        symmetry = pm.Translation(shape, table.count("cell", 1, max(width // sites, 1)))
        if symmetry.num_qubits != width:
            raise ValueError(f"{name} has {symmetry.num_qubits} qubits, but the job {width}")
        return symmetry
