"""OpenFermion's operators."""

from __future__ import annotations

from typing import Any

from paulium import _checks, _core
from paulium.interop.terms import coefficient_of, factors_of, from_factors


def from_openfermion(op: Any) -> _core.PauliSum:
    if not isinstance(op, _checks.extra("openfermion", "openfermion").QubitOperator):
        raise _checks.wrong_type("op", "a QubitOperator (map fermions to qubits first)", op)
    return from_factors(op.terms.items(), int)


def fermion_products(op: Any) -> list[tuple[str, complex]]:
    """One of OpenFermion's operators on fermions, as products such as `"3^ 1"`."""
    openfermion = _checks.extra("openfermion", "openfermion")
    if isinstance(op, openfermion.PolynomialTensor):
        # OpenFermion's own conversion would drop coefficients under 1e-8.
        terms = {factors: op[factors] for factors in op}
    elif isinstance(op, openfermion.MajoranaOperator | openfermion.DiagonalCoulombHamiltonian):
        terms = openfermion.get_fermion_operator(op).terms
    elif isinstance(op, openfermion.FermionOperator):
        terms = op.terms
    else:
        raise _checks.wrong_type("terms", "an operator on fermions", op)
    return [
        (" ".join(f"{mode}{'^' * creates}" for mode, creates in factors), coefficient_of(value))
        for factors, value in terms.items()
    ]


def to_openfermion(op: _core.PauliSum) -> Any:
    result = _checks.extra("openfermion", "openfermion").QubitOperator()
    # Its += would drop coefficients under 1e-8.
    result.terms = {tuple(factors): value for factors, value in factors_of(op)}
    return result
