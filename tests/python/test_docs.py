"""The examples in docstrings and in the manual run, and the type stub matches the module."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import paulium as pm
from support import finish, start

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(pm.__path__, "paulium.")]
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs=vars(pm) | {"pm": pm})
        for name in ["paulium", *names]
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 10


@pytest.mark.parametrize("page", [p for p in PAGES if python_examples(p)], ids=lambda p: p.name)
def test_examples_in_the_manual(page, tmp_path):
    finish(start("-c", "\n".join(python_examples(page)), cwd=tmp_path))


def reference(title):
    """The code spans in one section of the API reference."""
    sections = re.split(r"^## ", (ROOT / "docs" / "api.md").read_text(), flags=re.MULTILINE)
    return re.findall(r"`([^`]+)`", "".join(s for s in sections if s.startswith(title)))


def public(owner):
    names = getattr(owner, "__all__", None) or (dir if isinstance(owner, type) else vars)(owner)
    return {name for name in names if not name.startswith("_")}


OWNERS = [
    ("", "pm.", pm),
    *(
        ("", f"pm.{name}.", getattr(pm, name))
        for name in ("lattices", "models", "plots", "chemistry")
    ),
    *(
        (name, "", getattr(pm, name))
        for name in ("PauliString", "PauliSum", "Circuit", "Surrogate")
    ),
]


@pytest.mark.parametrize(("title", "prefix", "owner"), OWNERS, ids=[o[2].__name__ for o in OWNERS])
def test_the_reference_has_every_public_name_with_its_arguments(title, prefix, owner):
    spans = [span.removeprefix(prefix) for span in reference(title) if span.startswith(prefix)]
    entries = [re.match(r"(\w*)(?:\((.*)\))?", span).groups() for span in spans]
    assert public(owner) - {name for name, _ in entries} == set()
    for name in public(owner):
        member = getattr(owner, name)
        if inspect.isfunction(member) or inspect.ismethod(member):
            arguments = [p for p in inspect.signature(member).parameters if p != "self"]
            listed = [
                re.findall(r"(?:^|, )\**(\w+)", text or "") for n, text in entries if n == name
            ]
            assert arguments in listed, name


def test_the_reference_has_every_field_of_a_result():
    kinds = [kind for kind in vars(pm).values() if dataclasses.is_dataclass(kind)]
    fields = {field.name for kind in kinds for field in dataclasses.fields(kind)}
    assert "peak_terms" in fields
    assert {name for name in fields if name[0] != "_"} - set(reference("Results")) == set()


def test_the_stub_names_what_the_module_has():
    stub = (Path(pm.__file__).parent / "_core.pyi").read_text()
    declared = set(re.findall(r"^\s*(?:def |class )?([A-Za-z]\w*)(?=[(:])", stub, re.MULTILINE))
    owners = [pm._core, *(value for value in vars(pm._core).values() if isinstance(value, type))]
    actual = {name for owner in owners for name in vars(owner) if not name.startswith("_")}
    assert actual <= declared
    assert set(re.findall(r"def ([a-z]\w*)", stub)) <= actual
