"""The refusals that users see."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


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


class Answer(NamedTuple):
    words: str
    result: str  # what it would give
    roles: Mapping[str, Any] | None = None  # what it comes to, if that is more than its own setting


class DesignQuestion(Question):
    """About a flaw in the study. `choices` has each answer in its parts, and `columns` are those named."""

    choices: Mapping[Any, Answer] = MappingProxyType({})
    columns: tuple[Any, ...] = ()

    def __str__(self) -> str:
        lines = (f"  {self.setting}={value!r}: {words}" for value, words in self.answers.items())
        return "\n".join([f"{self.message} Pass one of:", *lines])
