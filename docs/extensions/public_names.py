"""Warns of each public name that the API pages leave out."""

import inspect
from collections.abc import Iterator
from types import ModuleType

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import paulium


def _names(module: ModuleType) -> Iterator[str]:
    for name in module.__all__:
        member = getattr(module, name)
        yield from _names(member) if inspect.ismodule(member) else [f"{module.__name__}.{name}"]


def _check(_app: Sphinx, environment: BuildEnvironment) -> None:
    for name in sorted(set(_names(paulium)) - set(environment.domains.python_domain.objects)):
        logging.getLogger(__name__).warning("%s is on no page of docs/api", name)


def setup(app: Sphinx) -> None:
    app.connect("env-check-consistency", _check)
