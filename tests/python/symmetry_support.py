"""Seeded groups, and circuits and sums that have them, from plain lists."""

import itertools

import numpy as np

import paulium as pm

# Edges, and the shape and cell of their translations.
TORI = {
    "ring": (pm.lattices.chain(7, True), (7,), 1),
    "square": (pm.lattices.square(3, periodic=True), (3, 3), 1),
    "triangular": (pm.lattices.triangular(3, periodic=True), (3, 3), 1),
    "honeycomb": (pm.lattices.honeycomb(2, periodic=True), (2, 2), 2),
    "kagome": (pm.lattices.kagome(1, 3, periodic=True), (1, 3), 3),
    "cubic": (pm.lattices.cubic(2, periodic=True), (2, 2, 2), 1),
}


def closure(start, generators):
    """All images of a tuple of qubits."""
    found = [tuple(start)]
    seen = set(found)
    for qubits in found:
        for image in (tuple(int(p[q]) for q in qubits) for p in generators):
            if image not in seen:
                seen.add(image)
                found.append(image)
    return found


def random_generators(rng, qubits):
    """Of a lattice, of blocks that trade places, or of anything, on shuffled qubits."""
    kind = rng.integers(4)
    sites = np.arange(qubits)
    if kind == 0:
        generators = [np.roll(sites, rng.choice([1, 2])), sites[::-1]]
    elif kind == 1:
        generators = [rng.permutation(qubits) for _ in range(rng.integers(1, 3))]
    else:
        rows, grid = qubits // 2, sites[: qubits // 2 * 2].reshape(-1, 2)
        moves = [np.roll(grid, 1, axis=0), grid[:, ::-1], grid[::-1]]
        if kind == 3:
            moves.append(np.vstack([grid[0, ::-1], grid[1:]]))
        generators = [np.append(move.ravel(), sites[2 * rows :]) for move in moves]
    names = rng.permutation(qubits)
    return [names[p[np.argsort(names)]].tolist() for p in generators]


def label(letters, qubits):
    return " ".join(f"{letter}{qubit}" for letter, qubit in zip(letters, qubits, strict=True))


def orbit_of_string(letters, qubits, generators):
    images = (pm.PauliString(label(letters, image)) for image in closure(qubits, generators))
    return list({str(image): image for image in images}.values())


def invariant_sum(rng, qubits, generators, orbits=3):
    total = pm.PauliSum([], qubits)
    for _ in range(orbits):
        weight, value = rng.integers(1, 4), rng.normal()
        places = rng.choice(qubits, weight, replace=False)
        strings = orbit_of_string(rng.choice(list("XYZ"), weight), places, generators)
        total += pm.PauliSum([(string, value) for string in strings], qubits)
    return total


def invariant_state(rng, qubits, generators):
    vectors = np.zeros((qubits, 3))
    for qubit in range(qubits):
        vector = rng.normal(size=3)
        for (image,) in closure([qubit], generators):
            vectors[image] = vector / np.linalg.norm(vector)
    return vectors


def invariant_layer(rng, qubits, generators):
    """Gates that commute, each as a circuit of its own."""
    kind, angle = rng.integers(6), rng.normal()
    if kind < 3:
        weight = kind + 1
        places = rng.choice(qubits, weight, replace=False)
        strings = orbit_of_string(rng.choice(list("XYZ"), weight), places, generators)
        if not all(a.commutes(b) for a, b in itertools.combinations(strings, 2)):
            strings = orbit_of_string("XYZ"[rng.integers(3)] * weight, places, generators)
        return [pm.Circuit(qubits).pauli_rotation(angle, string) for string in strings]
    if kind == 3:
        pairs = {tuple(sorted(x)) for x in closure(rng.choice(qubits, 2, False), generators)}
        phase = np.diag([1, 1, 1, np.exp(1j * angle)])
        turn = rng.choice([lambda c, x: c.cz(x), lambda c, x: c.unitary(phase, x)])
        return [turn(pm.Circuit(qubits), pair[:: rng.choice([1, -1])]) for pair in sorted(pairs)]
    name, *numbers = [
        ("h",),
        ("s",),
        ("rx", angle),
        ("ry", angle),
        ("depolarize", 0.1),
        ("dephase", 0.2),
        ("amplitude_damping", 0.2),
    ][rng.integers(7)]
    sites = closure([rng.integers(qubits)], generators)
    return [getattr(pm.Circuit(qubits), name)(*numbers, site) for (site,) in sites]


def in_any_order(rng, layers, qubits):
    """Each layer is shuffled, and then gates on different qubits pass each other."""
    waiting = [layer[k] for layer in layers for k in rng.permutation(len(layer))]
    circuit = pm.Circuit(qubits)
    while waiting:
        k = rng.integers(min(len(waiting), 8))
        own = set(waiting[k][0].qubits)
        if all(own.isdisjoint(other[0].qubits) for other in waiting[:k]):
            circuit += waiting.pop(k)
    return circuit


def invariant_circuit(rng, qubits, generators, layers=8):
    return in_any_order(
        rng, [invariant_layer(rng, qubits, generators) for _ in range(layers)], qubits
    )


def ising_step(edges, coupling=-0.08, field=-0.08 * 3.04438):
    sites = 1 + max(map(max, edges))
    return pm.Circuit(sites).rxx(coupling, edges).rz(field, range(sites))


def wave(letter, shape, momentum, cell=1):
    """The sum of exp(i k·r) times a letter on each cell's first qubit."""
    places = np.indices(shape).reshape(len(shape), -1).T
    phases = np.exp(1j * places @ np.atleast_1d(momentum))
    terms = [(f"{letter}{cell * site}", phase) for site, phase in enumerate(phases)]
    return pm.PauliSum(terms, len(places) * cell)
