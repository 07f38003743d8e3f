"""The propagation benchmarks. All start from |0...0> and use the Heisenberg picture."""

from __future__ import annotations

import dataclasses
import json
import math
import os
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

# Letters, and the qubits that they act on.
String = tuple[str, tuple[int, ...]]
Sum = list[tuple[String, float]]


class Gate(NamedTuple):
    """Letters for exp(-i value P / 2), or cz, unitary, depolarize or amplitude_damping."""

    name: str
    qubits: tuple[int, ...]
    value: Any = None

    @property
    def is_rotation(self) -> bool:
        return self.name.isupper()


@dataclass(frozen=True)
class Propagation:
    qubits: int
    observable: Sum
    gates: list[Gate]
    threshold: float
    calls: int = 1
    # The gates of one Trotter step, layer by layer. `gates` ends with `steps` of them.
    step: list[list[Gate]] = dataclasses.field(default_factory=list)
    steps: int = 0


@dataclass(frozen=True, kw_only=True)
class Hubbard(Propagation):
    """Also in terms of modes, for engines with fermions. A step has `hops`, and then `pairs`."""

    STEP: ClassVar[float] = 0.07
    REPULSION: ClassVar[float] = 1.5

    hops: list[tuple[int, int]]
    pairs: list[tuple[int, int]]
    occupied: list[int]
    measured: int


def data_file(name: str) -> Path:
    """Published files are kept outside the repository, in the folder that PAULIUM_DATA names."""
    return Path(os.environ.get("PAULIUM_DATA", Path(__file__).parents[2] / "shared/data")) / name


def from_dense(label: str) -> String:
    return label.replace("I", ""), tuple(q for q, letter in enumerate(label) if letter != "I")


def molecule(name: str) -> Sum:
    text = data_file(f"hamiltonians/symmer/{name}_STO-3G_SINGLET_JW.json").read_text()
    return [(from_dense(label), c[0]) for label, c in json.loads(text)["hamiltonian"].items()]


def z_on(*qubits: int) -> Sum:
    return [(("Z" * len(qubits), qubits), 1.0)]


def flat(layers: list[list[Gate]]) -> list[Gate]:
    return [gate for layer in layers for gate in layer]


def stepped(
    work: Propagation,
    steps: int | None = None,
    noise: dict[str, float] | None = None,
    after_layers: bool = False,
) -> Propagation:
    """With other steps, or with channels on every qubit after each step or after each layer."""
    if not work.step:
        raise ValueError("the workload has no Trotter steps")
    channels = [
        Gate(name, (q,), rate) for name, rate in (noise or {}).items() for q in range(work.qubits)
    ]
    step = [layer + channels for layer in work.step] if after_layers else [*work.step, channels]
    preparation = work.gates[: -len(flat(work.step)) * work.steps]
    steps = steps or work.steps
    return dataclasses.replace(work, gates=preparation + flat(step) * steps, step=step, steps=steps)


def tilted_ising(side: int, steps: int = 21) -> Propagation:
    sites, bonds = range(side * side), []
    for site in sites:
        right = [site + 1] if (site + 1) % side else []
        down = [site + side] if site + side in sites else []
        bonds += [Gate("ZZ", (site, other), 0.075) for other in right + down]
    step = [bonds, *([Gate(letter, (site,), 0.05) for site in sites] for letter in "ZX")]
    centre = side // 2 * side + side // 2 - 1
    op = z_on(centre, centre + 1)
    return Propagation(len(sites), op, flat(step) * steps, 1e-6, step=step, steps=steps)


def kicked_ising(threshold: float) -> Propagation:
    rows = data_file("kicked_ising/heavy_hex_127_edges.csv").read_text().split()[1:]
    step = [Gate("X", (q,), math.pi / 4) for q in range(127)]
    step += [Gate("ZZ", tuple(map(int, row.split(","))), -math.pi / 2) for row in rows]
    return Propagation(127, z_on(62), step * 20, threshold)


def xxz() -> Propagation:
    angles = {"XX": 0.1, "YY": 0.1, "ZZ": 0.05}
    step = [
        [Gate(p, (q, q + 1), angle) for q in range(first, 99, 2) for p, angle in angles.items()]
        for first in (0, 1)
    ]
    return Propagation(100, z_on(50), flat(step) * 20, 4e-6, step=step, steps=20)


def brickwork() -> Propagation:
    rng, gates = np.random.default_rng(0), []
    for layer in range(8):
        for q in range(layer % 2, 35, 2):
            basis, upper = np.linalg.qr(rng.normal(size=(4, 4)) + 1j * rng.normal(size=(4, 4)))
            gates.append(
                Gate("unitary", (q, q + 1), basis * np.exp(1j * np.angle(upper.diagonal())))
            )
    return Propagation(36, z_on(18), gates, 2e-4)


def tracker_gates(name: str) -> list[Gate]:
    """These files have only a few kinds of gate, and angles such as -3*pi/8."""
    quarters = {"s": ("Z", 1), "sdg": ("Z", -1), "sx": ("X", 1), "sxdg": ("X", -1)}
    gates = []
    text = data_file(f"tracker/{name}.qasm").read_text()
    for gate, angle, targets in re.findall(r"^(\w+)(?:\((.*)\))? (q\[.*);", text, re.MULTILINE):
        qubits = tuple(map(int, re.findall(r"\d+", targets)))
        if angle:
            top, _, bottom = (
                angle.replace("-pi", "-1*pi").replace("pi", repr(math.pi)).partition("/")
            )
            value = math.prod(map(float, top.split("*"))) / float(bottom or 1)
            gates.append(Gate(gate[1:].upper(), qubits, value))
        elif gate in quarters:
            gates.append(Gate(quarters[gate][0], qubits, quarters[gate][1] * math.pi / 2))
        elif gate != "barrier":
            gates.append(Gate(gate, qubits))
    return gates


def floquet() -> Propagation:
    gates = tracker_gates("floquet_ising/floquet_mixed_field_ising_mag_51qx16c")
    return Propagation(51, [(("Z", (q,)), 1 / 51) for q in range(51)], gates, 2.5e-5)


def echo() -> tuple[Propagation, Propagation]:
    """The way back and the kick, on the 49 qubits that the file uses of its 156."""
    gates = tracker_gates("ole/49Q_OLE_circuit_L_3_b_0.25_delta0.15")
    place = {q: k for k, q in enumerate(sorted({q for gate in gates for q in gate.qubits}))}
    gates = [gate._replace(qubits=tuple(place[q] for q in gate.qubits)) for gate in gates]
    kicks = [k for k, gate in enumerate(gates) if gate.name == "Z" and gate.value == 0.3]
    op = z_on(place[52], place[59], place[72])
    return (
        Propagation(49, op, gates[kicks[-1] + 1 :], 0),
        Propagation(49, op, [gates[k] for k in kicks], 0),
    )


def chemistry() -> Propagation:
    """One first-order step of time 0.2."""
    gates = [Gate(*string, 0.4 * c) for string, c in molecule("N2") if string[0]]
    return Propagation(20, z_on(0), gates, 6e-7)


def hubbard(rows: int, columns: int, steps: int, by_spin: bool = False) -> Hubbard:
    """A quench from a checkerboard of spins, with a hopping of 1.

    The observable is the number of spin up on the middle site. Site i with spin s is mode 2i + s,
    unless the modes are numbered `by_spin`: all of spin up first.
    """
    sites = range(rows * columns)

    def mode(site: int, spin: int) -> int:
        return spin * len(sites) + site if by_spin else 2 * site + spin

    across = [(i, i + 1) for i in sites if (i + 1) % columns]
    down = [(i, i + columns) for i in sites if i + columns in sites]
    bonds = [[(i, j) for i, j in across if i % columns % 2 == parity] for parity in (0, 1)]
    bonds += [[(i, j) for i, j in down if i // columns % 2 == parity] for parity in (0, 1)]
    hops = [[(mode(i, s), mode(j, s)) for i, j in some] for s in (0, 1) for some in bonds if some]
    pairs = [(mode(i, 0), mode(i, 1)) for i in sites]

    def hop(a: int, b: int) -> list[Gate]:
        modes = tuple(range(a, b + 1))
        return [Gate(end + "Z" * (b - a - 1) + end, modes, -Hubbard.STEP) for end in "XY"]

    def repel(a: int, b: int) -> list[Gate]:
        angle = Hubbard.REPULSION * Hubbard.STEP / 2
        return [Gate("ZZ", (a, b), angle), Gate("Z", (a,), -angle), Gate("Z", (b,), -angle)]

    step = [flat([hop(*modes) for modes in layer]) for layer in hops]
    step.append(flat([repel(*pair) for pair in pairs]))
    occupied = [mode(i, sum(divmod(i, columns)) % 2) for i in sites]
    measured = mode((len(sites) - 1) // 2, 0)
    return Hubbard(
        2 * len(sites),
        [(("", ()), 0.5), (("Z", (measured,)), -0.5)],
        [Gate("X", (q,), math.pi) for q in occupied] + flat(step) * steps,
        1e-8,
        step=step,
        steps=steps,
        hops=[modes for layer in hops for modes in layer],
        pairs=pairs,
        occupied=occupied,
        measured=measured,
    )


def small() -> Propagation:
    """The threshold keeps it under 1,000 terms."""
    rng, gates = random.Random(0), []
    for _ in range(200):
        qubits = tuple(rng.sample(range(12), rng.choice((1, 2))))
        gates.append(Gate("".join(rng.choices("XYZ", k=len(qubits))), qubits, rng.uniform(-1, 1)))
    return Propagation(12, z_on(0), gates, 1e-2, calls=1000)
