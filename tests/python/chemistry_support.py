"""Molecules for tests, and their exact energies from state vectors."""

import functools

import numpy as np

import paulium as pm
from support import shared_data


@functools.cache
def molecule(name):
    return pm.chemistry.read_fcidump(shared_data(f"fcidump/{name}"))


def random_integrals(rng, orbitals, repulsion=0.1):
    one = 0.1 * rng.normal(size=(orbitals, orbitals))
    one = one + one.T + np.diag(np.arange(orbitals) - orbitals)
    two = repulsion / 3 * rng.normal(size=(orbitals,) * 4)
    two = two + two.transpose(1, 0, 2, 3)
    two = two + two.transpose(0, 1, 3, 2)
    return one, two + two.transpose(2, 3, 0, 1)


def random_molecule(seed, orbitals=4, electrons=4):
    one, two = random_integrals(np.random.default_rng(seed), orbitals)
    return pm.chemistry.Molecule(one, two, electrons, constant=0.7)


def excited(amplitudes, occupied, empty):
    """T on a state that is a dict from occupations, as tuples of bits, to amplitudes."""
    result = {}
    for filling, amplitude in amplitudes.items():
        bits = list(filling)
        for mode, bit in [*((m, 0) for m in occupied), *((m, 1) for m in reversed(empty))]:
            amplitude = amplitude * (bits[mode] != bit) * (-1) ** sum(bits[:mode])
            bits[mode] = bit
        if amplitude:
            result[tuple(bits)] = amplitude
    return result


def uccsd_state(m, angles):
    """By fermion algebra alone. Qubit 0 is the most significant bit."""
    state = {tuple(map(int, m.hartree_fock)): 1.0}
    for (occupied, empty), angle in zip(pm.chemistry.excitations(m), angles, strict=True):
        up, down = excited(state, occupied, empty), excited(state, empty, occupied)
        moved = excited(up, empty, occupied) | excited(down, occupied, empty)
        for part, factor in [
            (up, np.sin(angle)),
            (down, -np.sin(angle)),
            (moved, np.cos(angle) - 1),
        ]:
            for filling, amplitude in part.items():
                state[filling] = state.get(filling, 0) + factor * amplitude
    vector = np.zeros(2 ** len(m.hartree_fock), np.result_type(*angles))
    for filling, amplitude in state.items():
        vector[int("".join(map(str, filling)), 2)] = amplitude
    return vector


def uccsd_energy(m, angles):
    vector = uccsd_state(m, angles)
    return (vector @ m.hamiltonian.apply(vector)).real


def uccsd_gradient(m, angles, step=1e-20):
    """By complex steps, which do not lose digits."""
    pushed = m.hamiltonian.apply(uccsd_state(m, angles)).real
    shifted = np.asarray(angles) + 1j * step * np.eye(len(angles))
    return np.array([2 * pushed @ uccsd_state(m, x).imag / step for x in shifted])
