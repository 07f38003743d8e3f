"""A job's Hamiltonian, circuit and noise, from their tables."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import paulium as pm
from paulium import _checks
from paulium.circuits.gate_methods import GateMethods
from paulium.jobs.inputs import FILE_KEYS, Inputs
from paulium.jobs.tables import Table, blaming, checked

Edges = list[tuple[int, int]]

_LATTICE_KEYS = ("model", "lattice", "size", "periodic")
_TROTTER_KEYS = ("time_step", "order", "steps")
# Each is one step: these rotations, with the angles that a job may change.
_STEPS = {
    "kicked_ising": {"rx": math.pi / 4, "rzz": -math.pi / 2},
    "tilted_ising": {"rzz": 0.075, "rz": 0.05, "rx": 0.05},
}
_HAMILTONIANS: dict[str, Callable[..., pm.PauliSum]] = {
    name: getattr(pm.models, name) for name in ("ising", "heisenberg", "hubbard")
}
_GATES = [name for name, method in vars(GateMethods).items() if callable(method) and name[0] != "_"]
_NAME = re.compile(r"(?!pi$)[^\W\d]\w*(\[[0-9]+\])?")
CHANNELS = (
    *("depolarize", "depolarize2", "dephase", "pauli_channel", "amplitude_damping"),
    *("pauli_lindblad", "damp_weight"),
)


def model_keys(model: object) -> list[str]:
    """The angles or couplings of a model, if that is the name of one."""
    if isinstance(model, str) and model in _HAMILTONIANS:
        return list(inspect.signature(_HAMILTONIANS[model]).parameters)[1:]
    return list(_STEPS.get(str(model), ()))


def lattice_shape(table: Table) -> list[int]:
    square = table.choice("lattice", pm.lattices.__all__) == "square"
    size = table.get("size", (int, list) if square else int)
    if isinstance(size, list) and (len(size) != 2 or set(map(type, size)) != {int}):
        raise ValueError(f"{table.full('size')} must be a whole number, or [rows, columns]")
    return size if isinstance(size, list) else [size] * (1 + square)


def _edges(table: Table) -> Edges:
    lattice = table.choice("lattice", pm.lattices.__all__)
    if lattice == "heavy_hex":
        if "size" in table or "periodic" in table:
            raise ValueError(
                f"{table.name}: the heavy_hex lattice takes no size and is not periodic"
            )
        return pm.lattices.heavy_hex()
    shape, periodic = lattice_shape(table), table.get("periodic", bool, False)
    with blaming(table.full("size")):
        edges: Edges = getattr(pm.lattices, lattice)(*shape, periodic=periodic)
    return edges


def read_hamiltonian(table: Table, inputs: Inputs) -> pm.PauliSum:
    if len(table.entries.keys() & {"model", "file", "terms"}) != 1:
        raise ValueError("hamiltonian needs exactly one of the keys 'model', 'file' and 'terms'")
    if "file" in table:
        table.allow([*FILE_KEYS, *_TROTTER_KEYS])
        return inputs.operator_file(table).operator
    if "terms" in table:
        table.allow(["terms", *_TROTTER_KEYS])
        return inputs.operator(table.full("terms"), table.get("terms", str)).operator
    model = table.choice("model", _HAMILTONIANS)
    table.allow([*_LATTICE_KEYS, *_TROTTER_KEYS, *model_keys(model)])
    couplings = {key: table.numbers(key) for key in model_keys(model) if key in table}
    if not (edges := _edges(table)):
        raise ValueError(f"{table.full('size')} must give two or more sites")
    try:
        return _HAMILTONIANS[model](edges, **couplings)
    except ValueError as error:
        joint = "." if str(error).partition(" ")[0] in couplings else ": "
        raise ValueError(f"{table.name}{joint}{error}") from None


def _angles(name: str, value: Any) -> Any:
    """Text is the name of a parameter."""
    if isinstance(value, list):
        return [_angles(f"each entry of {name}", entry) for entry in value]
    if isinstance(checked(name, value, (float, str)), str) and not _NAME.fullmatch(value):
        raise ValueError(f"{name} must be a number, or the name of a parameter, not {value!r:.40}")
    return pm.Parameter(value) if isinstance(value, str) else value


def trotter_step(table: Table, hamiltonian: pm.PauliSum) -> pm.Circuit:
    key = table.full("time_step")
    length, order = _angles(key, table.get("time_step", (float, str))), table.get("order", int, 1)
    if order not in (1, 2, 4):
        raise ValueError(f"{table.full('order')} must be 1, 2 or 4, not {order}")
    if not isinstance(length, pm.Parameter):
        table.numbers("time_step")
    with blaming(table.name):
        return pm.trotter(hamiltonian, length, 1, order)


def circuit_step(table: Table, inputs: Inputs, device_qubits: int) -> pm.Circuit:
    if "gates" in table:
        table.allow(["gates", "num_qubits", "steps"])
        return listed_gates(table, "gates", table.count("num_qubits", 0))
    if "model" not in table:
        table.allow(
            ["file", "num_qubits", "steps", *(() if "file" in table else ("gates", *_LATTICE_KEYS))]
        )
        return inputs.circuit(table, table.get("num_qubits", int, None), device_qubits)
    angles = _STEPS[table.choice("model", [*_STEPS, "uccsd"])]
    table.allow([*_LATTICE_KEYS, "steps", *angles])
    edges = _edges(table)
    step = pm.Circuit(max(map(max, edges), default=0) + 1)
    for gate, default in angles.items():
        given = _angles(table.full(gate), table.entries.get(gate, default))
        with blaming(table.full(gate)):
            getattr(step, gate)(given, edges if gate == "rzz" else range(step.num_qubits))
    return step


def listed_gates(table: Table, key: str, num_qubits: int) -> pm.Circuit:
    """Each is a list: its name, its numbers, and its targets."""
    with blaming(table.full("num_qubits")):
        circuit = pm.Circuit(num_qubits)
    for k, gate in enumerate(table.get(key, list)):
        with blaming(name := f"{table.full(key)}[{k}]"):
            kind, *given = checked(name, gate, list) or [""]
            if kind not in _GATES:
                raise ValueError(f"unknown gate {kind!r}: {_checks.suggestion(str(kind), _GATES)}")
            method = getattr(circuit, kind)
            wanted = list(inspect.signature(method).parameters)
            if len(given) != len(wanted):
                raise ValueError(f"{kind} must be followed by: {', '.join(wanted)}")
            if wanted[0] == "angle":
                given[0] = _angles("the angle", given[0])
            method(*given)
    return circuit


def noise_after(table: Table, step: pm.Circuit) -> pm.Circuit:
    """The channels in the order written."""
    table.allow(CHANNELS)
    noise = pm.Circuit(step.num_qubits)
    for channel in table.entries:
        method = getattr(noise, channel)
        first, second = inspect.signature(method).parameters
        if channel == "pauli_lindblad" or isinstance(table.entries[channel], dict):
            (inner := table.table(channel)).allow([first, second])
            amount = inner.get(first, list) if channel == "pauli_lindblad" else inner.numbers(first)
            needed = ... if channel == "pauli_lindblad" else None
            given = inner.numbers(second, needed)
        else:
            amount, given = table.numbers(channel), None
        if given is None:
            defaults: dict[str, Any] = {"qubits": range(step.num_qubits), "above": 0}
            given = (
                _coupled_pairs(table.full(channel), step) if second == "pairs" else defaults[second]
            )
        with blaming(table.full(channel)):
            method(amount, given)
    return noise


def _coupled_pairs(name: str, step: pm.Circuit) -> list[list[int]]:
    """Those on which a gate acts, each once, in the order in which they first come."""
    targets = (sorted(gate.qubits) for gate in step)
    pairs = {(*on,): on for on in targets if len(on) == 2 and on[1] < step.num_qubits}
    if not pairs:
        raise ValueError(f"{name}: the step has no gate on two qubits, so give the key 'pairs'")
    return list(pairs.values())
