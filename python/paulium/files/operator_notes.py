"""Which titles and fields are known to be no part of an operator."""

from __future__ import annotations

import re

from paulium.files.operator_terms import FLAGS, is_number

# A value with such a name may be part of the operator, wherever it stands.
is_part = re.compile(
    r"(?!n_(?!n_)|num_|frozen_core$).*(?:const|offset|shift|identity|nuc|repuls|(?<!s)core(?!s)|coef"
    r"|imag(?!e)|bias|scal[ei]|factor(?!i[sz])|multiplier|normali[sz]at|divi[ds]|(?:frozen|inactive)_e"
    r"|(?<![a-z])(?:signs?|phases?|e_?0|[ev]_?nn)\b)",
    FLAGS,
).match
# The next four match `.path.name=value`. A note describes the operator, as does all that it holds.
_is_note = re.compile(
    r"\.(?:(?:n|num|number)_[^=]*|n(?:qubits|terms|elec|orb)|\w*(?:count|cores))=\d+(?:\.0)?$"
    r"|\.(?:(?:\w*_)?(?:version|electrons|orbitals|properties)|id|index|name|notes?|comments?|doi"
    r"|description|title|date|timestamp|created(?:_at)?|param(?:eter)?s|seed|molecule|basis|charge"
    r"|spin|multiplicity|atoms|[xyz]|geometry|coordinates|bond_length|distance|model|lattice|hf_array"
    r"|(?:hf|scf|mp2|ccsd|fci|exact|ground\w*)_energy|(?:is_)?(?:hermitian|periodic)|frozen_core"
    r"|convergence_threshold)[.=]|\.(?:meta(?:data)?|info)\b.*(?:=(?!-?\d+\.?[\de+-]*$)|\.(?:[jh][xyz\d]?"
    r"|[glnrtu]|delta|mu|\w*(?:time|seconds|threads|shots|qubits|sites|size|order|threshold))=)",
    FLAGS,
).search
_IDLE = r"=none$|(?:scal(?:e|ing)|factor)=1(?:\.0)?$|(?:constant|offset|shift|energy)=0(?:\.0)?$"
ORDER = r"\.(?:\w*(?:bit|pauli|label|string|wire)s?.?)?order|convention|\.reverse|endian"
_QUBITS = r"(?:\.metadata)?\.(?:qubit|wire|site|qarg|layout|index)"
_is_data = re.compile(
    r"(?!\d{4}-\d\d-)\W*(?:\d|sqrt|(?:pi|nan|inf|j|q\d+|[ixyz]+\d*)\b)", FLAGS
).match
# For `heading,label,cell`: the index of one letter, or an index of several numbers.
may_be_qubits = re.compile(r"(?i)i(?:ndex|dx),(?:[xyz],.|[ixyz]+,(?:0\d$|\D*\d+[^\d.]+\d))").match
_paulis_in = re.compile(r"(?<!\d)[IXYZixyz]").findall


def matters(names: list[str], value: object, is_listed: bool) -> bool:
    """Whether a plain value, under these nested names, may change the operator."""
    field = ".".join(["", *names]) + f"={value}"
    is_unknown = (value is True or _is_data(str(value))) and not _is_note(field)
    is_named = any(map(is_part, names)) or (is_listed and re.match(_QUBITS, field, FLAGS))
    return bool(is_unknown or is_named) and not re.search(_IDLE, field, FLAGS)


def is_title(line: str) -> bool:
    """Prose, as opposed to a term, a damaged term, or a constant that belongs with the terms."""
    if re.fullmatch(r"[\s=*_-]{3,}", line):
        return True
    if re.search(r"""(?i)^[\s"']*[\d.({\[+-]|^\w+\(\W|^[^\s.]*\.\d|\b[ixyz][\d(]|[-+(]$""", line):
        return False
    tokens = re.findall(r"""(?:[^\s,;|:=*"'()\[\]]|(?<=\d),(?=\d))+""", line)
    words = [token for token in tokens if not is_number(token)]
    # A label, or one whose letters are mostly right.
    labels = [word for word in words if 2 * len(_paulis_in(word)) > sum(map(str.isalpha, word))]
    prose = [word for word in words if word not in labels and re.search(r"[^\W\d]{2}", word)]
    if len(words) == len(tokens):
        return not labels or (len(prose) > 1 and tokens[-1] not in labels)
    is_term = labels or not prose or (len(words) == 1 and words[0].isupper())
    return not (is_term or is_part(line)) and (tokens[-1] in words or tokens[-1].isdigit())
