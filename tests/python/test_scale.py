"""Results follow an operator's scale, and rounding in its coefficients is no error."""

import itertools

import numpy as np
import pytest

import paulium as pm
from noise_support import random_kraus
from support import bits, dense, random_rotations, random_sum, script, tilted_ising

H = pm.models.ising(pm.lattices.chain(4), hx=1.05, hz=0.5)
# Powers of two, so that scaling rounds nothing.
EXTREMES = [2.0**-700, 2.0**700]


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
@pytest.mark.parametrize("picture", ["heisenberg", "schrodinger"])
def test_evolve_is_linear(scale, picture):
    def values(op):
        return pm.evolve(op, H, [0.5, 2], ["0.2 X0 + 0.2j Y0"], "0", picture=picture).values

    op = pm.PauliSum("Z1") if picture == "heisenberg" else pm.PauliSum("I")
    np.testing.assert_allclose(values(scale * op) / scale, values(op), atol=1e-8)


def test_a_constant_does_not_loosen_evolves_tolerance():
    plain, shifted = (pm.evolve(op, H, [3]).operator for op in ("Z1", "1e9 I + Z1"))
    assert (shifted - 1e9 - plain).norm() < 1e-8


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_the_largest_complex_term_is_kept(size):
    assert pm.PauliSum({"X0": 1j * size, "Z0": 2j * size}).truncate(max_terms=1) == {
        "Z0": 2j * size
    }
    op = pm.PauliSum({"X0": (3 + 4j) * size, "Z0": 4.5 * size})
    assert op.truncate(max_terms=1) == op.truncate(4.9 * size) == {"X0": (3 + 4j) * size}


def test_tiny_dropped_terms_count():
    lone = pm.propagate("1e-200 Z0", pm.Circuit(1), threshold=1e-3)
    assert (lone.error_bound, lone.discarded_norm) == (1e-200, 1e-200)
    beside = pm.propagate("Y0 + 3e-200 Z0 + 4e-200 X0", pm.Circuit(1), threshold=1e-3)
    assert beside.discarded_norm == pytest.approx(5e-200, rel=1e-14, abs=0)


def circuits():
    rng = np.random.default_rng(0)
    layer = pm.Circuit(16).unitary(random_kraus(rng, 2, 1)[0], [(q, q + 1) for q in (4, 6, 8)])
    layer.amplitude_damping(0.1, range(16)).depolarize(0.05, range(16)).cz((7, 8))
    return [tilted_ising(4, 8)[1], random_rotations(rng, 16, 60), layer * 4]


@pytest.mark.parametrize("scale", EXTREMES)
@pytest.mark.parametrize("level", pm._core.simd_levels())
def test_propagation_and_its_error_figures_scale(scale, level, monkeypatch):
    monkeypatch.setenv("PAULIUM_SIMD", level)
    limits = [{}, {"max_weight": 12}, {"max_terms": 300}]
    for circuit, op, limit in itertools.product(circuits(), ["Z7", "0.6 Z7 + 0.8j Y7"], limits):
        plain, scaled = (
            pm.propagate(pm.PauliSum(op) * s, circuit, threshold=1e-3 * s, **limit)
            for s in (1, scale)
        )
        assert bits(scaled.operator / scale) == bits(plain.operator)
        assert scaled.discarded_norm / scale == pytest.approx(plain.discarded_norm, rel=1e-10)
        assert plain.discarded_norm > 0


@pytest.mark.parametrize("scale", EXTREMES)
def test_the_discarded_norm_survives_a_checkpoint(scale, tmp_path):
    op, circuit = tilted_ising(3, 5)
    first, again = (
        pm.propagate(pm.PauliSum(op) * scale, circuit, threshold=1e-3 * scale, checkpoint=tmp_path)
        for _ in range(2)
    )
    assert again.stats.resumed_from_gate == len(circuit)
    assert again.discarded_norm / first.discarded_norm == pytest.approx(1)


HOPPING = pm.jordan_wigner({"0^ 1": 0.1 + 0.2, "1^ 0": 0.3}, 2)
NEEDS_HERMITIAN = {
    "trotter": lambda h: pm.expectation("Z0", pm.trotter(h, 1, 1), "10").value,
    "evolve": lambda h: pm.evolve("Z0", h, [1], state="10").values,
    "thermal": lambda h: pm.thermal(h, [1], ["XX"]).values,
    "lanczos": lambda h: pm.lanczos(h, "Z0", 3).b,
    "moments": lambda h: pm.moments(h, "Z0", 3).values,
    "gradient": lambda h: pm.gradient(h, pm.Circuit(2).ry(0.3, (0, 1))).gradient,
}


@pytest.mark.parametrize("call", NEEDS_HERMITIAN.values(), ids=NEEDS_HERMITIAN)
def test_imaginary_rounding_is_accepted_and_a_true_part_is_named(call):
    assert HOPPING.to_arrays()[2].imag.any()
    np.testing.assert_allclose(call(HOPPING), call(pm.PauliSum("0.15 XX + 0.15 YY")), atol=1e-12)
    with pytest.raises(ValueError, match=r"Hermitian.* Z0 X1 .*imaginary part is -2e-08"):
        call(HOPPING + "1e-9j ZZ - 2e-8j ZX")
    with pytest.raises(ValueError, match="Hermitian"):
        call(pm.PauliSum("1e-30 XX + 1e-30j YY"))


def test_a_hamiltonian_from_rotated_integrals_is_accepted():
    rng, modes = np.random.default_rng(0), range(4)
    one, two = rng.normal(size=(4, 4)), rng.normal(size=(4, 4, 4, 4))
    one, two = one + one.T, two + two.transpose(3, 2, 1, 0)
    c = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    one, two = c.T @ one @ c, np.einsum("pqrs,pa,qb,rc,sd->abcd", two, c, c, c, c, optimize=True)
    terms = {f"{p}^ {q}": one[p, q] for p, q in itertools.product(modes, repeat=2)}
    terms |= {"{}^ {}^ {} {}".format(*k): two[k] for k in itertools.product(modes, repeat=4)}
    h = pm.jordan_wigner(terms, 4)
    assert h.to_arrays()[2].imag.any()
    energies = np.linalg.eigvalsh(dense(h))
    exact = np.average(energies, weights=np.exp(-0.1 * energies))
    assert pm.thermal(h, [0.1], [h]).values[0, 0] == pytest.approx(exact)
    assert len(pm.trotter(h, 1, 1)) == np.count_nonzero(h.to_arrays()[2].real) - 1


def test_ranks_agree_on_what_is_rounding(tmp_path):
    h = random_sum(np.random.default_rng(0), 4, 30, real=True)
    (h + "1e-14j ZZXY").save(tmp_path / "h")
    code = """
h = pm.load(sys.argv[1], pm.world())
try:
    pm.lanczos(h + "0.5j XXXX", "Z0", 3)
except ValueError as error:
    os.write(1, f"{'X0 X1 X2 X3' in str(error)} {pm.lanczos(h, 'Z0', 3).b[-1]}\\n".encode())
"""
    lines = script(code, tmp_path / "h", ranks=3)[0].splitlines()
    assert lines == [f"True {pm.lanczos(h, 'Z0', 3).b[-1]}"] * 3
