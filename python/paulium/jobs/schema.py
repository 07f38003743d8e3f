"""The format of a job file: its tables, and the type and the default of each key."""

# Pydantic copies a default that can change.
# ruff: noqa: RUF012

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, WrapValidator, create_model

import paulium as pm
from paulium._checks import suggestion
from paulium.files.operator_files import FORMATS, QUBIT_ORDERS
from paulium.jobs.tables import Fault, Table, Text, called, one_of, table_or
from paulium.jobs.tasks import TASKS
from paulium.runtime.option_table import WRITTEN


def _parameter(name: str) -> pm.Parameter:
    if not re.fullmatch(r"(?!pi$)[^\W\d]\w*(\[[0-9]+\])?", name):
        raise Fault
    return pm.Parameter(name)


Flag = Annotated[bool, called("true or false")]
Whole = Annotated[int, called("a whole number")]
Count = Annotated[int, Field(ge=0, lt=2**63), called("0 or more, and a whole number")]
Number = Annotated[float, called("a number")]
Seconds = Annotated[float, Field(ge=0), called("0 or more")]
Numbers = Annotated[float | list[float] | list[list[float]], called("a number, or a list of them")]
Series = Annotated[list[float], Field(min_length=1), called("a list of one or more numbers")]
Shape = Annotated[int | list[int], called("a whole number, or a list of them")]
_Angle = float | Annotated[str, AfterValidator(_parameter)]
Angle = Annotated[_Angle, called("a number, or the name of a parameter")]
Angles = Annotated[_Angle | list[_Angle], called("a number, the name of a parameter, or a list")]
_Vector = Annotated[list[float], Field(min_length=3, max_length=3)]
State = Annotated[
    str | _Vector | list[_Vector], called('text such as "01+", or Bloch vectors [x, y, z]')
]

# The values that follow each name in a list of gates.
CHANNELS = {
    "depolarize": ("p", "qubits"),
    "depolarize2": ("p", "pairs"),
    "dephase": ("p", "qubits"),
    "pauli_channel": ("probabilities", "qubits"),
    "amplitude_damping": ("gamma", "qubits"),
    "pauli_lindblad": ("generators", "rates"),
    "damp_weight": ("gamma", "above"),
}
GATES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("h", "s", "sdg", "sx", "sxdg", "t", "tdg", "reset", *"xyz"), ("qubits",)),
    **dict.fromkeys(("cx", "cy", "cz", "swap", "iswap", "iswapdg"), ("pairs",)),
    **dict.fromkeys(("rx", "ry", "rz"), ("angle", "qubits")),
    **dict.fromkeys(("rxx", "ryy", "rzz"), ("angle", "pairs")),
    "pauli_rotation": ("angle", "label"),
    "evolution": ("angle", "generator"),
    "excitation": ("angle", "occupied", "empty"),
    "unitary": ("matrix", "qubits"),
    "kraus": ("matrices", "qubits"),
    "pauli_error": ("p", "label"),
    **CHANNELS,
}


class GateAngle(Table):
    angle: Angles


class File(Table):
    file: Text


class OperatorFile(File):
    qubit_order: Annotated[Text, one_of(QUBIT_ORDERS)] | None = None
    key: Text | None = None
    format: Annotated[Text, one_of(FORMATS)] | None = None


Operator = Annotated[str | OperatorFile, table_or(Text, lambda _: OperatorFile)]
Operators = Annotated[
    list[Operator], WrapValidator(lambda x, inner: inner([x] if isinstance(x, str) else x))
]


class Step(Table):
    steps: Count = 1


AXES = {"chain": 1, "square": 2, "triangular": 2, "honeycomb": 2, "kagome": 2, "cubic": 3}


class Model(Table):
    model: Text
    lattice: Annotated[Text, one_of((*AXES, "heavy_hex"))]
    size: Shape | None = None
    periodic: Annotated[bool | list[bool], called("true, false, or a list of them")] = False


class Hamiltonian(Step):
    time_step: Angle | None = None
    order: Whole = 1


class HamiltonianFile(Hamiltonian, OperatorFile):
    pass


class HamiltonianTerms(Hamiltonian):
    terms: Text


class CircuitFile(Step, File):
    num_qubits: Count | None = None


class GateList(Step):
    gates: list[list[Any]]
    num_qubits: Count


class Uccsd(Step):
    model: Literal["uccsd"]


# The couplings of each Hamiltonian, and the rotations of each step in order, with their defaults.
HAMILTONIANS = {
    "ising": {"j": 1.0, "hx": 1.0, "hz": 0.0},
    "heisenberg": {"jx": 1.0, "jy": 1.0, "jz": 1.0, "hz": 0.0},
    "hubbard": {"t": 1.0, "u": 1.0, "mu": 0.0},
}
STEPS = {
    "kicked_ising": {"rx": math.pi / 4, "rzz": -math.pi / 2},
    "tilted_ising": {"rzz": 0.075, "rz": 0.05, "rx": 0.05},
}


def _table(name: str, bases: tuple[type[Table], ...], keys: dict[str, Any]) -> type[Table]:
    return create_model(name, __base__=bases, **keys)


def _models(base: type[Table], kind: Any, models: dict[str, Any]) -> dict[str, type[Table]]:
    return {
        name: _table(name, (base, Model), {key: (kind, x) for key, x in defaults.items()})
        for name, defaults in models.items()
    }


_HAMILTONIANS = _models(Hamiltonian, Numbers, HAMILTONIANS)
_STEPS = _models(Step, Angles, STEPS) | {"uccsd": Uccsd}


def _kind(entries: dict[str, Any], models: dict[str, type[Table]], **by_key: type[Table]) -> Any:
    keys = [key for key in ("model", *by_key) if key in entries]
    if len(keys) != 1:
        raise Fault(lambda key: f"{key} needs exactly one of the keys model, {', '.join(by_key)}")
    if keys != ["model"]:
        return by_key[keys[0]]
    name = str(entries["model"])
    if name not in models:
        raise Fault(lambda key: f"unknown {key}.model {name!r}: {suggestion(name, models)}")
    return models[name]


_Targets = Annotated[int | list[int] | list[list[int]], called("a whole number, or a list")]


def _channel(name: str) -> Any:
    amount, target = CHANNELS[name]
    if name == "pauli_lindblad":
        return _table(name, (Table,), {amount: (list[Text], ...), target: (Series, ...)})
    table = _table(name, (Table,), {amount: (Numbers, ...), target: (_Targets, None)})
    return Annotated[Any, table_or(Numbers, lambda _: table)]


Noise = _table("Noise", (Table,), {name: (_channel(name), None) for name in CHANNELS})
# The engine checks the ranges of those that the job only passes on.
_Amount = Annotated[Annotated[int, Field(gt=-(2**63), lt=2**63)] | float, called("a number")]
_KINDS = {
    **dict.fromkeys(("number", "count"), _Amount),
    **dict.fromkeys(("text", "folder"), Text),
    "flag": Flag,
    "seconds": Seconds,
    "size": Annotated[float | str, called('a size such as "4GB"')],
}
Options = _table("Options", (Table,), {key: (_KINDS[x.kind], None) for key, x in WRITTEN.items()})


class Symmetry(Table):
    shape: Shape
    cell: Whole | None = None
    momentum: Numbers | None = None


_Kick = Annotated[str | list[list[Any]], called("a Pauli string, a file, or a list of gates")]
_Lattice = Annotated[bool | int | list[int], called("true, false, a shape or a table")]


class Arguments(Table):
    """Those of all tasks. `TASKS` says which each takes."""

    state: State | None = None
    steps: Count | None = None
    overlaps: Operators = []
    jumps: Operators = []
    thresholds: Series | None = None
    times: Series | None = None
    x0: Annotated[list[float] | dict[str, float], called("a list or table of numbers")] | None = (
        None
    )
    method: Text | None = None
    radius: Number | None = None
    tolerance: Number | None = None
    max_rounds: Count | None = None
    seconds: Number | None = None
    seeds: Count | None = None
    kick: Annotated[Any, table_or(_Kick, lambda _: File)] = None
    symmetry: Annotated[Any, table_or(_Lattice, lambda _: Symmetry)] = False


class Output(Table):
    results: Text | None = None
    operators: Text | None = None


class Outline(Table):
    """A job before the values of its sweep are put in place."""

    version: Whole = 1
    task: Annotated[Text, one_of(TASKS)] = "expectation"
    state: Any = None
    circuit: dict[str, Any] = {}
    hamiltonian: dict[str, Any] = {}
    noise: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    observables: dict[str, Any] = {}
    arguments: dict[str, Any] = {}
    options: dict[str, Any] = {}
    sweep: dict[str, Any] = {}
    output: Output = Output()


class Tables(Table):
    """One point of a job."""

    state: State | None = None
    circuit: Annotated[
        Any, table_or(dict, lambda x: _kind(x, _STEPS, file=CircuitFile, gates=GateList))
    ] = None
    hamiltonian: Annotated[
        Any,
        table_or(
            dict, lambda x: _kind(x, _HAMILTONIANS, file=HamiltonianFile, terms=HamiltonianTerms)
        ),
    ] = None
    noise: Annotated[Any, table_or(dict, lambda _: Noise)] = None
    parameters: dict[str, Number] = {}
    observables: dict[str, Operator] | None = None
    arguments: Arguments = Arguments()
    options: Annotated[Any, table_or(dict, lambda _: Options)] = Options()
