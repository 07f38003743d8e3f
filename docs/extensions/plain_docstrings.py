"""Docstrings are written for `help`, so the bars and stars of |c|**2 are not markup."""

import re

from sphinx.application import Sphinx

_CODE_OR_MARK = re.compile(r"(^\s*>>>.*?(?:\n\n|\Z)|`[^`]*`)|[|*]", re.DOTALL | re.MULTILINE)


def _escape(
    _app: Sphinx, _kind: str, _name: str, _member: object, _options: object, lines: list[str]
) -> None:
    text = _CODE_OR_MARK.sub(lambda found: found[1] or "\\" + found[0], "\n".join(lines))
    lines[:] = text.split("\n")


def setup(app: Sphinx) -> None:
    # Before napoleon, which adds markup of its own.
    app.connect("autodoc-process-docstring", _escape, priority=100)
