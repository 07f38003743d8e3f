"""Collects operations on a program's qubits, within the limits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from paulium.interop.limits import check_expansion
from paulium.interop.qasm.expressions import Qubits, Scope
from paulium.interop.qasm.operations import Block, Broadcast, Operation, size
from paulium.interop.qasm.sources import check_bits
from paulium.interop.steps import Readout, Step


class Recorder:
    """`block` acts on `num_qubits` qubits, which are `physical` if the file names them `$n`.

    `count` is how many instructions it expands to.
    """

    def __init__(self) -> None:
        self.block = self._outermost = Block()
        self.num_qubits = self.count = 0
        self.physical = False
        self._cells = 0

    def new_cells(self, count: int) -> range:
        """For classical bits."""
        check_bits(count)
        self._cells += count
        return range(self._cells - count, self._cells)

    def measure(self, qubits: Qubits, scope: Scope) -> range:
        """Returns the cells of the results."""
        self._check_owner(scope)
        cells = self.new_cells(len(qubits.indices))
        self.spend(len(cells))
        self.block.steps.append((Step("measure", qubits.indices, Readout(cells)), None))
        return cells

    def add_classical(self, step: Step, cost: int = 0) -> None:
        """In a gate's body nothing can read a stored bit, so a store is left out."""
        if self.block is self._outermost:
            self.spend(cost)
            self.block.steps.append((step, None))
        elif step.kind != "store":
            raise ValueError(
                "a gate can branch only on values that are known when the file is read"
            )

    def new_qubits(self, count: int | None) -> Qubits:
        """A register, or without a count one qubit."""
        first = self.num_qubits
        self._widen(first + (1 if count is None else count), physical=False)
        return Qubits(range(first, self.num_qubits), count is not None)

    def physical_qubit(self, index: int, scope: Scope) -> Qubits:
        if scope.owner == "gate":
            raise ValueError(f"a gate cannot see the physical qubit ${index}")
        self._widen(index + 1, physical=True)
        return Qubits((index,), False)

    def _widen(self, count: int, physical: bool) -> None:
        check_bits(count)
        if self.num_qubits and physical != self.physical:
            raise ValueError("physical and declared qubits cannot be mixed")
        self.num_qubits, self.physical = max(self.num_qubits, count), physical

    def _check_owner(self, scope: Scope) -> None:
        if self.block is not self._outermost and scope.owner != "gate":
            raise ValueError("a subroutine that a gate calls cannot act on qubits")

    def add(self, operation: Operation, operands: list[Qubits], scope: Scope) -> None:
        self._check_owner(scope)
        lengths = {len(operand.indices) for operand in operands if operand.register}
        if len(lengths) > 1:
            raise ValueError(f"the registers differ in size: {sorted(lengths)}")
        if 0 in lengths:
            return
        rows: Iterable[Sequence[int]]
        if lengths:
            operation = Broadcast(operation, [operand.indices for operand in operands])
            qubits, rows = None, operation.rows()
        else:
            qubits = tuple([operand.indices[0] for operand in operands])
            rows = [qubits]
        self.spend(size(operation))
        if len(operands) > 1 and any(len(set(row)) < len(row) for row in rows):
            raise ValueError("a gate cannot act on the same qubit twice")
        self.block.steps.append((operation, qubits))

    def spend(self, instructions: int) -> None:
        self.count += instructions
        check_expansion(self.count)

    def repeat(self, first: int, repeats: int) -> None:
        """Makes the steps from `first` on run this many times in all."""
        self.block.steps[first:] = [(Block(self.block.steps[first:], repeats), None)]

    @contextmanager
    def gate_body(self) -> Iterator[Block]:
        """Collects apart. The body is counted by whoever applies it."""
        outer, count, self.block = self.block, self.count, Block()
        yield self.block
        self.block, self.count = outer, count
