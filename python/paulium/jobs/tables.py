"""Tables that pydantic checks, with errors that name their keys in full."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)

from paulium import _checks


class Fault(ValueError):  # noqa: N818
    """Its argument makes the message from the key, which a validator does not know."""


class Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, entries: Any) -> Any:
        if isinstance(entries, dict) and (unknown := entries.keys() - cls.model_fields.keys()):
            raise Fault(lambda key: unknown_key(key, min(unknown), cls.model_fields))
        return entries

    def given(self) -> dict[str, Any]:
        """The keys that the file has."""
        return {key: value for key, value in self if key in self.model_fields_set}


def unknown_key(table: str, key: str, known: Collection[str]) -> str:
    hint = _checks.suggestion(key, known) if known else "there are none here"
    return f"unknown key {f'{table}.{key}'.lstrip('.')!r}: {hint}"


def called(words: str) -> WrapValidator:
    """Gives a type its name in errors."""

    def check(value: Any, inner: Callable[[Any], Any]) -> Any:
        try:
            return inner(value)
        except ValidationError as error:
            finite = any(fault["type"] == "finite_number" for fault in error.errors())
            wanted = "finite" if finite else words
            raise Fault(lambda key: f"{key} must be {wanted}, not {value!r:.40}") from None

    return WrapValidator(check)


Text = Annotated[str, called("text")]


def one_of(known: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise Fault(lambda key: f"unknown {key} {value!r}: {_checks.suggestion(value, known)}")
        return value

    return AfterValidator(check)


def table_or(other: Any, choose: Callable[[dict[str, Any]], type[Table]]) -> PlainValidator:
    """A table of the kind that `choose` finds for its keys, or else a value of the type `other`."""
    plain = TypeAdapter(other, config=Table.model_config)
    return PlainValidator(
        lambda x: choose(x).model_validate(x) if isinstance(x, dict) else plain.validate_python(x)
    )


Kind = TypeVar("Kind", bound=Table)


def checked(kind: type[Kind], entries: dict[str, Any]) -> Kind:
    try:
        return kind.model_validate(entries)
    except ValidationError as error:
        fault = error.errors()[0]
    key = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in fault["loc"]).lstrip(".")
    if fault["type"] == "value_error":
        raise ValueError(fault["ctx"]["error"].args[0](key))
    if fault["type"] == "missing":
        raise ValueError(f"the key {key!r} is missing")
    wanted = "a list" if fault["type"] == "list_type" else "a table"
    raise ValueError(f"{key} must be {wanted}, not {fault['input']!r:.40}")


@contextmanager
def blaming(key: str, arguments: dict[str, str] | None = None) -> Iterator[None]:
    """Puts the key in front of a refusal. One of `arguments` that is at fault gets its own key."""
    try:
        yield
    except FileNotFoundError as error:
        raise ValueError(f"{key}: {error.filename or ''}: {error.strerror}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        name, message = getattr(error, "argument", ""), f"{key}: {error}"
        if arguments and name in arguments:
            message = arguments[name] + str(error).removeprefix(name)
        if hasattr(error, "rank"):
            error.args = (message,)
            raise
        raise ValueError(message) from None
