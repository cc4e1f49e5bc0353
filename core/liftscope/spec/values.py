"""The base of every spec, and the types of its fields."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, ValidationError

from liftscope.errors import InputError
from liftscope.plain import as_label, plain

MOST_DAYS = 36_500


def distinct(values: Any) -> list[Any]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(dict.fromkeys(map(as_label, values if several else [] if values is None else [values])))


def also_spelled(spellings: Mapping[Any, Any]) -> BeforeValidator:
    return BeforeValidator(lambda given: spellings.get(given, given))


Label = Any  # an arm, a column's name or one of its values, as the table gave it
Name = Annotated[Label, BeforeValidator(as_label), PlainSerializer(as_label)]
Names = Annotated[tuple[Name, ...], BeforeValidator(distinct)]
Data = Annotated[dict[str, Any], BeforeValidator(plain)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_REFUSALS = {
    "literal_error": "Unknown {name} {given!r}. Choose {expected}.",
    "extra_forbidden": "There is no option '{name}'.",
    "greater_than_equal": "The {name} cannot be under {ge:g}, as {given!r} is.",
    "greater_than": "The {name} must be above zero, and {given!r} is not.",
    "int_from_float": "The {name} must be a whole number, and {given!r} is not.",
}


class Spec(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as invalid:
            # Of a union's members, the one that got deepest is the one that was meant.
            error = max(invalid.errors(), key=lambda one: len(one["loc"]))
            if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
                raise cause from None
            field, given = str(error["loc"][0]), error["input"]
            name = getattr(type(self).model_fields.get(field), "title", None) or field.replace("_", " ")
            words = _REFUSALS.get(error["type"], "The {name} cannot be {given!r}. {reason}.")
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "It must")
            raise InputError(
                words.format(name=name, given=given, reason=reason, **error.get("ctx", {}))
            ) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults, as plain data."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
