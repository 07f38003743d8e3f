"""The gates that a program need not define, with the phases that show under control."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from math import pi
from typing import Any

from paulium.circuits.parameters import AngleLike
from paulium.interop.qasm.operations import Block, Controlled, Named, Operation
from paulium.interop.steps import Step, phase, rotation


@dataclass(frozen=True, eq=False)
class Gate:
    """`size` and `depth` are those of its definition. `make` takes the angles."""

    angles: int
    qubits: int
    make: Callable[..., Operation]
    size: int = 1
    depth: int = 0
    # Whether 2π more in an angle changes at most the global phase.
    periodic: bool = False


def block(*steps: Any) -> Block:
    """Each step is an operation on the first qubits, or a tuple of one and its qubits."""
    return Block([(s[0], s[1:]) if type(s) is tuple else (s, None) for s in steps])


def _about(letters: str, angle: AngleLike) -> Step:
    return rotation(angle, letters, range(len(letters)))


def ctrl(body: Operation, controls: int = 1) -> Controlled:
    return Controlled((1,) * controls, body)


rx, ry, rz, rxx, ryy, rzz = (
    functools.partial(_about, letters) for letters in ("X", "Y", "Z", "XX", "YY", "ZZ")
)


def p(lam: AngleLike) -> Named:
    return Named("p", (lam,), block(rz(lam), phase(lam / 2)))


def _u3(theta: AngleLike, phi: AngleLike, lam: AngleLike) -> Block:
    turns = [rz(lam), ry(theta), rz(phi)]
    idle = theta == phi == lam == 0
    return block(*([turn._replace(noise=True) for turn in turns] if idle else turns))


def u(theta: AngleLike, phi: AngleLike, lam: AngleLike) -> Named:
    """The matrix whose first entry is real, which is the U of Qiskit and Braket."""
    return Named("u", (theta, phi, lam), block(_u3(theta, phi, lam), phase((phi + lam) / 2)))


def _clifford(name: str, *steps: Operation) -> Named:
    return Named(name, (), block(*steps))


X, Y, Z = (_clifford(name, _about(name.upper(), pi), phase(pi / 2)) for name in "xyz")
H = _clifford("h", Z, ry(pi / 2))
S, SDG = _clifford("s", p(pi / 2)), _clifford("sdg", p(-pi / 2))
T, TDG = p(pi / 4), p(-pi / 4)
SX = _clifford("sx", rx(pi / 2), phase(pi / 4))
SXDG = _clifford("sxdg", rx(-pi / 2), phase(-pi / 4))
SWAP = _clifford("swap", rxx(pi / 2), ryy(pi / 2), rzz(pi / 2), phase(pi / 4))
CX = ctrl(X)


def _fixed(qubits: int, **operations: Operation) -> dict[str, Gate]:
    return {name: Gate(0, qubits, lambda op=op: op) for name, op in operations.items()}


def _periodic(angles: int, qubits: int, **makers: Callable[..., Operation]) -> dict[str, Gate]:
    return {name: Gate(angles, qubits, make, periodic=True) for name, make in makers.items()}


def _cp(lam: AngleLike) -> Operation:
    return ctrl(p(lam))


STANDARD = {
    **_fixed(1, id=u(0.0, 0.0, 0.0), x=X, y=Y, z=Z, h=H, s=S, sdg=SDG, t=T, tdg=TDG, sx=SX),
    # Not in stdgates.inc, but Cirq writes it as if it were.
    **_fixed(1, sxdg=SXDG),
    **_fixed(2, cx=CX, CX=CX, cy=ctrl(Y), cz=ctrl(Z), ch=ctrl(H), swap=SWAP),
    **_fixed(3, ccx=ctrl(X, 2), cswap=ctrl(SWAP)),
    **_periodic(1, 1, p=p, phase=p, u1=p, rx=rx, ry=ry, rz=rz),
    **_periodic(2, 1, u2=functools.partial(_u3, pi / 2)),
    **_periodic(3, 1, u3=_u3),
    **_periodic(1, 2, cp=_cp, cphase=_cp),
    **{"cr" + r.args[0].lower(): Gate(1, 2, lambda a, r=r: ctrl(r(a))) for r in (rx, ry, rz)},
    "cu": Gate(4, 2, lambda *a: block(p(a[3]), ctrl(u(*a[:3])))),
}

# By whether the file includes stdgates.inc, and whether it is Braket's.
U = {
    (True, False): Gate(3, 1, lambda *a: block(u(*a), phase(a[0] / 2)), periodic=True),
    (False, True): Gate(3, 1, u, periodic=True),
}
_WHICH_U = (
    "the phase of U matters here, and the specification's U is exp(iθ/2) times that of Qiskit and "
    'Braket. For the former, start with include "stdgates.inc" and use no Braket pragma. For the '
    "latter, start with gate U(t, f, l) a { u3(t, f, l) a; gphase((f + l) / 2); }"
)
OPEN_U = Gate(
    3, 1, lambda *a: Block([(u(*a), None)], open_phase=_WHICH_U * (a[0] != 0)), periodic=True
)


def _turned(body: Operation, *angles: AngleLike) -> Block:
    """The body with its axes turned about Z, by one angle for each qubit."""
    before, after = ([(rz(sign * a), q) for q, a in enumerate(angles)] for sign in (-1, 1))
    return block(*before, body, *after)


def _xy(angle: AngleLike) -> Block:
    return block(rxx(-angle / 2), ryy(-angle / 2))


BRAKET = {
    **_fixed(1, i=Block(), si=SDG, ti=TDG, v=SX, vi=Block([(SX, None)], -1)),
    **_fixed(2, cnot=CX, cv=ctrl(SX), iswap=_xy(pi), ecr=block(_about("ZX", pi / 2), X)),
    **_fixed(3, ccnot=ctrl(X, 2)),
    **_periodic(1, 1, phaseshift=p, gpi=lambda a: _turned(X, a)),
    **_periodic(1, 1, gpi2=lambda a: _turned(rx(pi / 2), a)),
    **_periodic(2, 1, prx=lambda theta, phi: _turned(rx(theta), phi)),
    **_periodic(1, 2, xx=rxx, yy=ryy, zz=rzz, cphaseshift=_cp),
    **_periodic(1, 2, pswap=lambda a: block(rzz(a), phase(a / 2), SWAP)),
    **_periodic(1, 2, cphaseshift00=lambda a: Controlled((0, 0), phase(a))),
    **_periodic(1, 2, cphaseshift01=lambda a: Controlled((0, 1), phase(a))),
    **_periodic(1, 2, cphaseshift10=lambda a: Controlled((1, 0), phase(a))),
    **_periodic(3, 2, ms=lambda a, b, theta: _turned(rxx(theta), a, b)),
    "xy": Gate(1, 2, _xy),
}
