"""A job's Hamiltonian, circuit and noise, from their tables."""

from __future__ import annotations

from typing import Any

import paulium as pm
from paulium import _checks
from paulium.jobs import schema
from paulium.jobs.inputs import Inputs
from paulium.jobs.tables import Table, blaming, checked


def lattice_shape(name: str, table: schema.Model) -> list[int]:
    axes = schema.AXES[table.lattice]
    if table.size is None:
        raise ValueError(f"the key '{name}.size' is missing")
    if isinstance(table.size, int):
        return [table.size] * axes
    if len(table.size) != axes or axes == 1:
        listed = f", or a list of {axes}" * (axes > 1)
        raise ValueError(f"{name}.size must be a whole number{listed}, for this lattice")
    return table.size


def _edges(name: str, table: schema.Model) -> list[tuple[int, int]]:
    if table.lattice == "heavy_hex":
        if table.model_fields_set & {"size", "periodic"}:
            raise ValueError(f"{name}: the heavy_hex lattice takes no size and is not periodic")
        return pm.lattices.heavy_hex()
    shape = lattice_shape(name, table)
    with blaming(f"{name}.size", {"periodic": f"{name}.periodic"}):
        return list(getattr(pm.lattices, table.lattice)(*shape, periodic=table.periodic))


def hamiltonian(table: Any, inputs: Inputs) -> pm.PauliSum:
    if isinstance(table, schema.HamiltonianFile):
        return inputs.operator("hamiltonian", table).operator
    if isinstance(table, schema.HamiltonianTerms):
        return inputs.operator("hamiltonian.terms", table.terms).operator
    if not (edges := _edges("hamiltonian", table)):
        raise ValueError("hamiltonian.size must give two or more sites")
    couplings = {key: getattr(table, key) for key in schema.HAMILTONIANS[table.model]}
    with blaming("hamiltonian", {key: f"hamiltonian.{key}" for key in couplings}):
        model: pm.PauliSum = getattr(pm.models, table.model)(edges, **couplings)
    return model


def trotter_step(table: Any, h: pm.PauliSum) -> pm.Circuit:
    if table.time_step is None:
        raise ValueError("the key 'hamiltonian.time_step' is missing")
    with blaming("hamiltonian", {"order": "hamiltonian.order"}):
        return pm.trotter(h, table.time_step, 1, table.order)


def circuit_step(table: Any, inputs: Inputs, device_qubits: int) -> pm.Circuit:
    if isinstance(table, schema.GateList):
        return listed_gates("circuit.gates", table.gates, table.num_qubits)
    if isinstance(table, schema.CircuitFile):
        return inputs.circuit("circuit", table.file, table.num_qubits, device_qubits)
    edges = _edges("circuit", table)
    step = pm.Circuit(max(map(max, edges), default=0) + 1)
    for gate in schema.STEPS[table.model]:
        targets = edges if gate == "rzz" else range(step.num_qubits)
        with blaming(f"circuit.{gate}"):
            getattr(step, gate)(getattr(table, gate), targets)
    return step


def listed_gates(name: str, gates: list[list[Any]], num_qubits: int) -> pm.Circuit:
    """Each is a list: its name, its numbers, and its targets."""
    with blaming("circuit.num_qubits"):
        circuit = pm.Circuit(num_qubits)
    for k, gate in enumerate(gates):
        with blaming(f"{name}[{k}]"):
            kind, *given = gate or [""]
            if (wanted := schema.GATES.get(kind := str(kind))) is None:
                raise ValueError(f"unknown gate {kind!r}: {_checks.suggestion(kind, schema.GATES)}")
            if len(given) != len(wanted):
                raise ValueError(f"{kind} must be followed by: {', '.join(wanted)}")
            if wanted[0] == "angle":
                given[0] = checked(schema.GateAngle, {"angle": given[0]}).angle
            getattr(circuit, kind)(*given)
    return circuit


def noise_after(step: pm.Circuit, channels: dict[str, Any]) -> pm.Circuit:
    noise = pm.Circuit(step.num_qubits)
    defaults = {"qubits": range(step.num_qubits), "above": 0}
    for channel, given in channels.items():
        amount, targets = dict(given).values() if isinstance(given, Table) else (given, None)
        with blaming(f"noise.{channel}"):
            if targets is None:
                key = schema.CHANNELS[channel][1]
                targets = _coupled_pairs(step) if key == "pairs" else defaults[key]
            getattr(noise, channel)(amount, targets)
    return noise


def _coupled_pairs(step: pm.Circuit) -> list[list[int]]:
    """Those on which a gate acts, each once, in the order in which they first come."""
    targets = (sorted(gate.qubits) for gate in step)
    pairs = {(*on,): on for on in targets if len(on) == 2 and on[1] < step.num_qubits}
    if not pairs:
        raise ValueError("the step has no gate on two qubits, so give the key 'pairs'")
    return list(pairs.values())
