"""Seeded random OpenQASM programs, each with the list of matrices that it was meant to be.

A piece of a program is its text and its meaning: a function from the values of the names in
scope to a number, or to a list of (matrix, qubits).
"""

import inspect
import math
import operator
import random
import re

import numpy as np

import qasm_matrices as m

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# Out of alphabetical order, and with names that the program's variables have too.
ARGUMENTS = ["theta", "phi", "lam", "b", "a", "p10", "p2", "w"]


def shape(meaning):
    """How many angles and qubits a library gate takes."""
    parameters = inspect.signature(meaning).parameters.values()
    angles = sum(parameter.default is parameter.empty for parameter in parameters)
    return angles, len(meaning(*[0.0] * angles)).bit_length() - 1


def sequence(pieces):
    text = "".join(text + "\n" for text, _ in pieces)
    return text, lambda scope: [gate for _, meaning in pieces for gate in meaning(scope)]


class Program:
    """`files` maps paths to texts, `inputs` names to values, and `gates` is the meaning."""

    def __init__(self, version, seed):
        self.rng = rng = random.Random(f"{version} {seed}")
        self.third = version == 3
        dialects = [("stdgates.inc", m.STDGATES)] * 3 + [(None, m.BRAKET)]
        if not self.third:
            dialects = [("qelib1.inc", m.QELIB)] * 3 + [("hqslib1.inc", m.HQSLIB)]
        library, meanings = rng.choice(dialects)
        self.known = {name: (*shape(meaning), meaning) for name, meaning in meanings.items()}
        self.files, self.inputs, self.own, self.serial = {}, {}, [], 0
        # A gate of the library that is redefined is not used before that.
        names = [*rng.sample(sorted(set(meanings) - {"U", "CX"}), 1), "g", "my_gate", "g2"]
        del self.known[names[0]]
        rng.shuffle(names)
        head = rng.choice(["OPENQASM 3;", "OPENQASM 3.0;", "OPENQASM 3.1;", ""])
        head = head if self.third else rng.choice(["OPENQASM 2.0;", "OPENQASM 2.0;", ""])
        head += f'\ninclude "{library}";\n' if library else "\n"
        head += self.spread([self.definition(name) for name in names], "")
        self.registers = {"q": [0, 1, 2], "r": [3, 4]} if rng.random() < 0.6 else {"q": range(4)}
        self.qubits = sum(map(len, self.registers.values()))
        for name, qubits in self.registers.items():
            new = self.third and rng.random() < 0.8
            head += f"qubit[{len(qubits)}] {name};\n" if new else f"qreg {name}[{len(qubits)}];\n"
        scope = {}
        if self.third:
            scope = {"w": rng.uniform(-1, 1), "a": rng.uniform(-1, 1)}
            head += f"const float w = {scope['w']!r};\nfloat[64] a = {scope['a']!r};\n"
            if rng.random() < 0.3:
                self.inputs = {"t_in": rng.uniform(-3, 3)}
                head += "input float t_in;\n"
        pieces = [self.statement(list(scope), [], self.registers, 0) for _ in range(6)]
        # Lines recur, also as the bodies of loops without braces.
        pieces += [piece for piece in rng.sample(pieces, 3) if not piece[0].startswith("let")]
        text, meaning = sequence(pieces)
        self.gates = meaning(scope)
        if rng.random() < 0.3:
            self.files["body.qasm"], text = text, 'include "body.qasm";\n'
        tail = rng.choice(["", "barrier q;", "creg c[1];\nmeasure q[0] -> c[0];"])
        self.files["main.qasm"] = head + text + tail
        self.files = {path: self.laid_out(text) for path, text in self.files.items()}

    def write(self, folder):
        for path, text in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8", newline=self.rng.choice(["\n", "\r\n"]))
        return folder / "main.qasm"

    def laid_out(self, text):
        rng = self.rng
        comments = [' // include "none.inc"; x q[0]; /*\n', " // OPENQASM 2.0; gate x a { }\n"]
        comments += [" /* x q[0];\n} // */ "] * self.third
        gaps = rng.choice([[" "], [" "], [" ", " ", "\t", "\n"], [" "] * 9 + comments])
        ends = rng.choice([["\n"], ["\n"], [" "], ["\n", "\n\n  ", *comments]])

        def replacement(found):
            return rng.choice({" ": gaps, "\n": ends}.get(found[0], [found[0]]))

        # The grammar allows no comment after these two words.
        return re.sub(r'OPENQASM |include "| |\n', replacement, text)

    def spread(self, definitions, folder):
        """Moves some into an included file, which may include another from its own folder."""
        if not definitions or self.rng.random() < 0.4:
            return "".join(definitions)
        first, last = sorted(self.rng.sample(range(len(definitions) + 1), 2))
        inner = self.rng.choice(["", "lib/"])
        name = f"{inner}{self.fresh('gates')}.inc"
        self.files[folder + name] = self.spread(definitions[first:last], folder + inner)
        return "".join([*definitions[:first], f'include "{name}";\n', *definitions[last:]])

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def angle(self, names, depth=0):
        rng = self.rng
        kind = rng.choice(["number", "pi", "name", "name"] + ["sum", "other"] * (2 - depth))
        if kind == "name" and names:
            name = rng.choice(names)
            return name, lambda scope: scope[name]
        if kind == "pi":
            top, bottom = rng.randint(1, 7), rng.randint(1, 8)
            word = rng.choice(["pi", "π"]) if self.third else "pi"
            return f"({top}*{word}/{bottom})", lambda _: top * math.pi / bottom
        if kind == "sum":
            (a, f), (b, g), (c, h) = (self.angle(names, depth + 1) for _ in range(3))
            one, two = rng.choice("+-"), rng.choice("+-*")
            if two == "*":
                return f"({a} {one} {b}*{c})", lambda s: OPERATORS[one](f(s), g(s) * h(s))
            return f"({a} {one} {b} {two} {c})", lambda s: OPERATORS[two](
                OPERATORS[one](f(s), g(s)), h(s)
            )
        if kind == "other":
            a, f = self.angle(names, 2)
            power, log = ("**", "log") if self.third else ("^", "ln")
            return rng.choice(
                [
                    (f"(-sin({a}){power}2)", lambda s: -(math.sin(f(s)) ** 2)),
                    (f"{log}(2 + cos({a}))", lambda s: math.log(2 + math.cos(f(s)))),
                    (f"({a}/4.0/2)", lambda s: f(s) / 8),
                    (f"(2{power}-1*{a})", lambda s: f(s) / 2),
                ]
            )
        text = format(rng.uniform(-2, 2), rng.choice([".3f", ".17g", ".2e", ".2E"]))
        return f"({text})" if depth else text, lambda _: float(text)

    def gate(self, names, most):
        """A gate with its modifiers and angles but no operands, and how many qubits it takes."""
        rng = self.rng
        choices = self.own if self.own and rng.random() < 0.4 else sorted(self.known)
        name = rng.choice([n for n in choices if self.known[n][1] <= most] or ["gphase"])
        if self.third and (name == "gphase" or rng.random() < 0.08):
            name, (count, width, matrix) = "gphase", (1, 0, lambda a: np.array([[m.e(a)]]))
        elif name == "gphase":
            name, (count, width, matrix) = "U", self.known["U"]
        else:
            count, width, matrix = self.known[name]
        angles = [self.angle(names) for _ in range(count)]
        text = name + (f"({', '.join(a for a, _ in angles)})" if angles else "")
        changes, base = [], width
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3]) * self.third):
            kind = rng.choice(["inv", "pow", "ctrl", "ctrl", "negctrl"])
            if kind == "inv":
                changes.append(lambda u: u.conj().T)
            elif kind == "pow":
                k = rng.choice(
                    [-2, -1, 0, 2, 3] + [0.5, -0.25, 1.5] * (base <= 3 and base == width)
                )
                kind = f"pow({k})"
                changes.append(lambda u, k=k: m.principal_power(u, k))
            elif width < most:
                more = rng.randint(1, most - width)
                values = [kind == "ctrl"] * more
                kind += f"({more})" if more > 1 or rng.random() < 0.2 else ""
                width += more
                changes.append(lambda u, values=values: m.controlled(u, values))
            else:
                continue
            text = f"{kind} @ {text}"

        def meaning(scope):
            result = np.asarray(matrix(*[f(scope) for _, f in angles]), complex)
            for change in changes:
                result = change(result)
            return result

        return text, meaning, width

    def definition(self, name):
        rng = self.rng
        arguments = rng.sample(ARGUMENTS, rng.randint(0, 3))
        qubits = rng.sample(["q", "t", "c1", "c0", "x"], rng.randint(1, 3))

        def call(names):
            text, matrix, width = self.gate(names, len(qubits))
            on = rng.sample(range(len(qubits)), width)
            return f"{text} {', '.join(qubits[q] for q in on)};", lambda s: [(matrix(s), on)]

        pieces = [call(arguments) for _ in range(rng.randint(0, 3))]
        if self.third and rng.random() < 0.3:
            pieces.append(self.loop(lambda k: call([*arguments, k]), "k"))
        text, meaning = sequence(pieces)
        self.own.append(name)
        self.known[name] = (
            len(arguments),
            len(qubits),
            lambda *angles: m.product(
                meaning(dict(zip(arguments, angles, strict=True))), len(qubits)
            ),
        )
        listed = f"({', '.join(arguments)})" if arguments else rng.choice(["", "()"])
        return f"gate {name}{listed} {', '.join(qubits)} {{\n{text}}}\n"

    def loop(self, body, name):
        span, values = self.rng.choice(
            [
                ("[0:2]", [0, 1, 2]),
                ("[0:2:3]", [0, 2]),
                ("[2:-1:1]", [2, 1]),
                ("[1:0]", []),
                ("[1:5/2]", [1, 2]),
                ("{2, 0, 2}", [2, 0, 2]),
            ]
        )
        pieces = [body(name) for _ in range(self.rng.randint(1, 2))]
        text, meaning = sequence(pieces)
        if len(pieces) > 1 or text.startswith("let") or self.rng.random() < 0.5:
            text = f"{{\n{text}}}"
        kind = self.rng.choice(["int", "uint", "int[32]"])
        return f"for {kind} {name} in {span}\n{text}", lambda scope: [
            gate for value in values for gate in meaning(scope | {name: value})
        ]

    def part(self, name, qubits):
        """A register or a slice of it."""
        qubits, n = list(qubits), len(qubits)
        if not self.third or n < 2:
            return name, qubits
        picked = self.rng.sample(range(n), 2)
        return self.rng.choice(
            [
                (name, qubits),
                (f"{name}[0:-1]", qubits),
                (f"{name}[:1]", qubits[:2]),
                (f"{name}[-2:]", qubits[-2:]),
                (f"{name}[1:{n - 1}]", qubits[1:]),
                (f"{name}[0:2:{n - 1}]", qubits[::2]),
                (f"{name}[-1:-1:0]", qubits[::-1]),
                (f"{name}[{{{picked[0]}, {picked[1] - n}}}]", [qubits[k] for k in picked]),
            ]
        )

    def statement(self, names, counters, registers, depth):
        rng = self.rng
        kinds = ["loop", "loop", "alias", "box", "if", "input"] * (self.third and depth < 2)
        kind = rng.choice(["call"] * 5 + kinds)
        if kind == "loop":
            # The counter may hide an outer counter, or the constant w.
            return self.loop(
                lambda k: self.statement([*names, k], [*counters, k], registers, depth + 1),
                rng.choice(["i", "j", "w"]),
            )
        if kind == "alias":
            parts = [self.part(name, self.registers[name]) for name in self.registers]
            rng.shuffle(parts)
            name = self.fresh("view")
            inner = registers | {name: [q for _, qubits in parts for q in qubits]}
            text, meaning = self.call(names, counters, inner, name)
            return f"let {name} = {' ++ '.join(text for text, _ in parts)};\n{text}", meaning
        if kind == "box":
            text, meaning = self.statement(names, counters, registers, depth + 1)
            return f"box {{\n{text}\ndelay[10ns] q[0];\n}}", meaning
        if kind == "if" and counters:
            (yes, f), (no, g) = (self.call(names, counters, registers) for _ in range(2))
            k = counters[-1]
            return f"if ({k} % 2 == 0)\n{yes}\nelse\n{no}", lambda s: (g if s[k] % 2 else f)(s)
        if kind == "input" and self.inputs and "rz" not in self.own:
            matrix = m.controlled(m.about(m.Z, 0.3 - self.inputs["t_in"] / 2), [0, 1]).conj()
            text = "inv @ negctrl @ ctrl @ rz(0.3 - t_in/2) q[2], q[0], q[1];"
            return text, lambda _: [(matrix, [2, 0, 1])]
        return self.call(names, counters, registers)

    def call(self, names, counters, registers, favourite=None):
        rng = self.rng
        text, matrix, width = self.gate(names, self.qubits)
        if counters and width <= 3 and rng.random() < 0.6:
            k, shifts = rng.choice(counters), rng.sample(range(3), width)
            operands = ", ".join(f"q[({k} + {s}) % 3]" if s else f"q[{k}]" for s in shifts)
            return f"{text} {operands};", lambda s: [(matrix(s), [(s[k] + d) % 3 for d in shifts])]

        def operand():
            name = favourite if favourite and rng.random() < 0.6 else rng.choice(list(registers))
            if rng.random() < 0.35:
                return (*self.part(name, registers[name]), True)
            k = rng.randrange(-len(registers[name]) * self.third, len(registers[name]))
            return f"{name}[{k}]", [registers[name][k]], False

        while True:
            operands = [operand() for _ in range(width)]
            lengths = {len(qubits) for _, qubits, whole in operands if whole} or {1}
            if len(lengths) == 1:
                rows = [[on[k * whole] for _, on, whole in operands] for k in range(*lengths)]
                if all(len(set(row)) == width for row in rows):
                    break
        text += f" {', '.join(operand[0] for operand in operands)};"
        return text, lambda scope: [(matrix(scope), row) for row in rows]
