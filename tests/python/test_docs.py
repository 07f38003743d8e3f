"""The examples in docstrings and in the manual run, and the type stub matches the module."""

import doctest
import importlib
import inspect
import pkgutil
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from support import finish, start

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_PYTHON_311 = {"pennylane.md", "paulium.pennylane"} if sys.version_info < (3, 11) else set()
PAGES = [page for page in PAGES if page.name not in NEED_PYTHON_311]


def python_examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(pm.__path__, "paulium.")]
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs=vars(pm) | {"pm": pm})
        for name in ["paulium", *names]
        if name not in NEED_PYTHON_311
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 10


@pytest.mark.parametrize("page", [p for p in PAGES if python_examples(p)], ids=lambda p: p.name)
def test_examples_in_the_manual(page, tmp_path, request):
    if page.name == "gpu.md":
        request.getfixturevalue("gpu")
    finish(start("-c", "\n".join(python_examples(page)), cwd=tmp_path))


def public_names(owner):
    names = owner.__all__ if inspect.ismodule(owner) else dir(owner)
    inherited = dir(np.ndarray) if owner is pm.Moments else []
    for name in (name for name in names if not name.startswith("_") and name not in inherited):
        member = getattr(owner, name)
        if inspect.ismodule(member) or (inspect.ismodule(owner) and isinstance(member, type)):
            yield from public_names(member)
        if callable(member) or isinstance(member, property):
            yield f"{owner.__name__}.{name}", member


def test_every_public_name_has_a_docstring_for_the_reference():
    members = dict(public_names(pm))
    assert {"paulium.propagate", "Circuit.rx", "paulium.models.ising"} <= set(members)
    assert [name for name, member in members.items() if not inspect.getdoc(member)] == []


def test_the_stub_names_what_the_module_has():
    stub = (Path(pm.__file__).parent / "_core.pyi").read_text()
    declared = set(re.findall(r"^\s*(?:def |class )?([A-Za-z]\w*)(?=[(:])", stub, re.MULTILINE))
    owners = [pm._core, *(value for value in vars(pm._core).values() if isinstance(value, type))]
    actual = {name for owner in owners for name in vars(owner) if not name.startswith("_")}
    assert actual <= declared
    assert set(re.findall(r"def ([a-z]\w*)", stub)) <= actual
