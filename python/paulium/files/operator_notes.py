"""Which titles and fields are known to be no part of an operator."""

from __future__ import annotations

import re

from paulium.files.operator_terms import FLAGS, is_number

# A value with such a name may be part of the operator, wherever it stands.
is_part = re.compile(
    r"(?!n_|num_|frozen_core$).*(?:const|offset|shift|identity|nuc|repuls|core|imag(?!e)|bias|coef"
    r"|scal[ei]|factor|multiplier|normali[sz]at|endian|bit_?order|(?<![a-z])(?:sign|phase)s?\b)",
    FLAGS,
).match
# A field of such a name describes the operator, as does all that it holds.
_is_note = re.compile(
    r"(?:n|num|number)_.*|n(?:qubits|terms|elec|orb)|id|index|name|notes?|comments?|description|doi"
    r"|(?:.*_)?(?:version|count|electrons|orbitals|properties)|title|date|timestamp|created(?:_at)?"
    r"|meta(?:data)?|info|param(?:eter)?s|seed|molecule|basis|charge|spin|multiplicity|atoms|[xyz]"
    r"|geometry|coordinates|bond_length|distance|(?:hf|scf|mp2|ccsd|fci|exact|ground.*)_energy"
    r"|hf_array|convergence_threshold|model|lattice|(?:is_)?(?:hermitian|periodic)|frozen_core",
    FLAGS,
).fullmatch
_is_data = re.compile(r"(?!\d{4}-\d\d-)\W*(?:\d|sqrt|(?:pi|nan|inf|j|[ixyz]+\d*)\b)", FLAGS).match
_paulis_in = re.compile(r"(?<!\d)[IXYZixyz]").findall


def matters(names: list[str], value: object) -> bool:
    """Whether a plain value, under these nested names, may change the operator."""
    is_unknown = (value is True or _is_data(str(value))) and not any(map(_is_note, names))
    return value is not None and bool(is_unknown or any(map(is_part, names)))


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
