"""What each column of a table means."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from liftscope.errors import InputError

Label = Any  # an arm's or an outcome's value, as the table gave it


@dataclass(frozen=True, kw_only=True)
class Roles:
    treatment: str
    control: Label
    outcome: str
    features: tuple[str, ...]
    cluster: str | None = None
    id: str | None = None
    randomized: bool = False
    success: Label = None  # the value of a yes/no outcome that counts
    higher_is_better: bool = True
    unit: str = ""
    barred: tuple[str, ...] = ()  # adjusted for, never used for targeting
    blank_outcome: Literal["zero", "unknown"] | None = None
    blank_treatment: Literal["control", "unknown"] | None = None

    def __post_init__(self) -> None:
        for name in ("features", "barred"):
            columns = getattr(self, name)
            several = isinstance(columns, Iterable) and not isinstance(columns, str)
            columns = list(columns) if several else [] if columns is None else [columns]
            if not all(isinstance(column, Hashable) for column in columns):
                raise InputError(f"{name} must be a plain list of column names.")
            object.__setattr__(self, name, tuple(dict.fromkeys(columns)))
        for name in ("randomized", "higher_is_better"):
            # The word "no" would count as true.
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} must be True or False.")

    @property
    def sign(self) -> int:
        """Turns an effect into a benefit."""
        return 1 if self.higher_is_better else -1
