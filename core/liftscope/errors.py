"""The refusals that users see."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


class InputError(ValueError):
    """Input that cannot be used.

    `message` names the file, column or arm and says what to do, in words that suit any interface. `setting`
    is the argument that would settle it, which Python and the command each spell in their own way.
    """

    def __init__(self, message: str, setting: str = "", answers: Mapping[Any, str] | None = None) -> None:
        self.message, self.setting, self.answers = message, setting, dict(answers or {})
        super().__init__(message)

    def __str__(self) -> str:
        values = " or ".join(map(repr, self.answers)) or "..."
        return f"{self.message} Pass {self.setting}={values}." if self.setting else self.message


class Question(InputError):
    """Nothing is wrong, but the data allow several readings. `answers` has each one's value and words."""


class DesignQuestion(Question):
    """About a flaw in the study. The words of each answer say what it would give.

    `columns` are those that it names, and `roles` what an answer changes besides its own setting.
    """

    columns: tuple[Any, ...] = ()
    roles: Mapping[Any, Mapping[str, Any]] = MappingProxyType({})

    def __str__(self) -> str:
        lines = (f"  {self.setting}={value!r}: {words}" for value, words in self.answers.items())
        return "\n".join([f"{self.message} Pass one of:", *lines])
