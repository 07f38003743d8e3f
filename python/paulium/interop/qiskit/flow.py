"""Qiskit's loops, branches and classical expressions as steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from qiskit import circuit as kinds
from qiskit.circuit.classical import expr, types

from paulium.interop import conditions
from paulium.interop.conditions import Formula, Word
from paulium.interop.steps import ELSE, END, NO_LOOPS, Step

# The steps of a circuit that is the body of an instruction.
BodyReader: TypeAlias = Callable[[Any], Iterable[Step]]

_OPERATORS = {"BIT_AND": "&", "BIT_OR": "|", "BIT_XOR": "^", "LOGIC_AND": "&&", "LOGIC_OR": "||"}
_OPERATORS |= {"EQUAL": "==", "NOT_EQUAL": "!=", "LESS": "<", "LESS_EQUAL": "<="}
_OPERATORS |= {"GREATER": ">", "GREATER_EQUAL": ">="}


def rounds(block: Any) -> Any:
    """What a loop runs over. A box runs once, and so, at most, does each block of a branch."""
    if isinstance(block, kinds.BoxOp) and getattr(block, "annotations", None):
        raise ValueError("a box with annotations may not mean what its gates do")
    if isinstance(block, kinds.BoxOp | kinds.IfElseOp | kinds.SwitchCaseOp):
        return (0,)
    if isinstance(block, kinds.ForLoopOp) and isinstance(block.params[0], range | tuple):
        return block.params[0]
    raise ValueError(NO_LOOPS)


def flow_steps(instruction: Any, read: BodyReader) -> Iterator[Step]:
    block = instruction.operation

    def inside(body: Any) -> Iterable[Step]:
        return with_outer_bits(read(body), body, instruction)

    if isinstance(block, kinds.IfElseOp):
        yield Step("if", (), _condition(block.condition))
        yield from inside(block.blocks[0])
        for body in block.blocks[1:]:
            yield ELSE
            yield from inside(body)
        yield END
    elif isinstance(block, kinds.SwitchCaseOp):
        target, cases = _word(expr.lift(block.target)), list(block.cases_specifier())
        for values, body in cases:
            yield Step("if", (), conditions.nonzero([_matches(target, value) for value in values]))
            yield from inside(body)
            yield ELSE
        yield from [END] * len(cases)
    else:
        body = block.blocks[0]
        counter = block.params[1] if isinstance(block, kinds.ForLoopOp) else None
        varies = isinstance(counter, kinds.Parameter) and counter in body.parameters
        for value in rounds(block):
            if isinstance(counter, expr.Var):
                cells = _word(counter)
                yield Step("store", (), (cells, conditions.constant(value, len(cells))))
            yield from inside(body.assign_parameters({counter: value}) if varies else body)


def store_step(store: Any) -> Step:
    return Step("store", (), (_word(store.lvalue), _word(store.rvalue)))


def unset_inputs(circuit: Any) -> Iterator[Step]:
    for variable in circuit.iter_input_vars():
        if variable.type.kind in (types.Bool, types.Uint):
            cells = _word(variable)
            refusal = conditions.Refusal(f"the input {variable.name!r} has no value")
            yield Step("store", (), (cells, [refusal] * len(cells)))


def with_outer_bits(steps: Iterable[Step], body: Any, instruction: Any) -> Iterable[Step]:
    """The steps of an instruction's body, on the bits of the circuit that holds the instruction."""
    names = {a: b for a, b in zip(body.clbits, instruction.clbits, strict=False) if a != b}
    return (_renamed(step, names) for step in steps) if names else steps


def _renamed(step: Step, names: Mapping[Formula, Formula]) -> Step:
    def rename(formula: Formula) -> Any:
        return conditions.folded(formula, lambda x: names.get(x, x), lambda kind, a, b: kind(a, b))

    if step.kind == "if":
        return step._replace(data=rename(step.data))
    if step.kind == "store":
        return step._replace(data=tuple(list(map(rename, word)) for word in step.data))
    if step.kind == "measure":
        return step._replace(data=step.data._replace(cells=list(map(rename, step.data.cells))))
    return step


def _matches(word: Word, value: Any) -> Formula:
    if value is kinds.CASE_DEFAULT:
        return True
    return conditions.combined("==", word, conditions.constant(int(value)))[0]


def _condition(condition: Any) -> Formula:
    if isinstance(condition, expr.Expr):
        return conditions.nonzero(_word(condition))
    target, value = condition
    if isinstance(target, kinds.Clbit):
        return _matches([target], bool(value))
    return _matches(list(target), value)


def _word(node: Any) -> Word:
    if node.type.kind not in (types.Bool, types.Uint):
        raise ValueError(f"{conditions.UNSUPPORTED}values of the type {node.type}")
    width = getattr(node.type, "width", 1)
    match node:
        case expr.Value():
            return conditions.constant(int(node.value), width)
        case expr.Var() if node.standalone:
            return [(node, k) for k in range(width)]
        case expr.Var():
            return [node.var] if isinstance(node.var, kinds.Clbit) else list(node.var)
        case expr.Cast() if node.type.kind is types.Bool:
            return [conditions.nonzero(_word(node.operand))]
        case expr.Cast():
            return conditions.resized(_word(node.operand), width)
        case expr.Unary() if node.op.name in ("BIT_NOT", "LOGIC_NOT"):
            return list(map(conditions.negation, _word(node.operand)))
        case expr.Index(index=expr.Value(value=index)) if index < len(word := _word(node.target)):
            return [word[index]]
        case expr.Binary() if node.op.name in _OPERATORS:
            return conditions.combined(
                _OPERATORS[node.op.name], _word(node.left), _word(node.right)
            )
        case expr.Binary(right=expr.Value(value=by)) if node.op.name.startswith("SHIFT"):
            return conditions.shifted(_word(node.left), by if "LEFT" in node.op.name else -by)
    name = node.op.name if hasattr(node, "op") else f"this {type(node).__name__}"
    raise ValueError(conditions.UNSUPPORTED + name.lower())
