"""Numbers as people read them: few digits, real minus signs, and the outcome's unit."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

MINUS = "−"
MOST_DECIMALS = 14
LARGE = ((1e12, "trillion"), (1e9, "billion"))


def decimals_for(size: float, *, digits: int = 3) -> int:
    """Decimal places for `digits` significant digits of `size`; negative to round to tens or more."""
    if size == 0 or not math.isfinite(size):
        return 0
    return digits - 1 - math.floor(math.log10(abs(size)))


def number(value: float, *, decimals: int | None = None, signed: bool = False) -> str:
    """1,234 or 12.3 or 0.123. What rounds to zero has no sign."""
    if not math.isfinite(value):
        return "–"
    places = min(max(decimals_for(value), 0), MOST_DECIMALS) if decimals is None else decimals
    if abs(value) >= 1e9 and places <= 0:
        size, name = next((size, name) for size, name in LARGE if abs(value) >= size)
        finer = max(places + round(math.log10(size)), 0) if places < 0 else None
        return f"{number(value / size, decimals=finer, signed=signed)} {name}"
    rounded = round(value, places)
    sign = MINUS if rounded < 0 else "+" if signed and rounded > 0 else ""
    return f"{sign}{abs(rounded):,.{max(places, 0)}f}"


def count(value: float) -> str:
    return number(value, decimals=0)


def counted(value: int, noun: str) -> str:
    """1 row, 2 rows."""
    return f"{count(value)} {noun}{'' if value == 1 else 's'}"


def percent(share: float, *, signed: bool = False) -> str:
    """0.083 is 8.3%, and 0.42 is 42%. A share under 1 never rounds to 100%."""
    if not math.isfinite(share):
        return "–"
    size = abs(share)
    places = 1 if 0.995 <= size < 1 else min(max(decimals_for(100 * size, digits=2), 0), 3)
    shown = min(share, 0.999) if share < 1 else share
    return number(100 * shown, decimals=places, signed=signed) + "%"


def p_value(value: float) -> str:
    text = "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def sentences(*parts: str) -> str:
    """Join the parts that are not empty."""
    return " ".join(filter(None, parts))


def listed(items: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shortlisted(names: Sequence[str]) -> str:
    """a, b, c and 11 more."""
    return listed(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])


@dataclass(frozen=True)
class Units:
    """How to write one outcome's figures. Rates come in as 0 to 1."""

    outcome: str
    binary: bool = False
    unit: str = ""
    higher_is_better: bool = True

    @property
    def factor(self) -> float:
        """The scale from stored values to displayed ones."""
        return 100.0 if self.binary else 1.0

    @property
    def effect_unit(self) -> str:
        return "percentage points" if self.binary else self.unit

    @property
    def effect_title(self) -> str:
        """An axis or column title: "Effect on visit (percentage points)"."""
        return titled(f"Effect on {self.outcome}", self.effect_unit)

    def is_good(self, effect: float) -> bool:
        return (effect > 0) == self.higher_is_better

    def effect(self, value: float, *, signed: bool = True, within: float | None = None) -> str:
        """+7.7 points, +€12.40, +3.1 hours. `within`, the interval's width, settles the decimals."""
        places = self._decimals(value, within)
        return self._with_unit(number(value * self.factor, decimals=places, signed=signed))

    def interval(self, low: float, high: float) -> str:
        """+7.0 to +8.3 points, with the decimals of `effect(..., within=high - low)`."""
        places = self._decimals(0.0, high - low)
        first, last = (number(end * self.factor, decimals=places, signed=True) for end in (low, high))
        return self.span(self._with_unit(first), self._with_unit(last))

    def span(self, first: str, last: str) -> str:
        """Two formatted figures as a range, without repeating a trailing unit."""
        return f"{first.removesuffix(' points' if self.binary else ' ' + self.unit)} to {last}"

    def level(self, value: float, *, within: float | None = None) -> str:
        """The outcome itself: 10.6%, €54.20."""
        places = 1 if self.binary and abs(value) >= 0.05 else self._decimals(value, within)
        text = number(value * self.factor, decimals=places)
        return text + "%" if self.binary else self._with_unit(text)

    def total(self, value: float, *, signed: bool = True, within: float | None = None) -> str:
        """A sum over people: +1,630 for a yes/no outcome, +€102,000."""
        places = decimals_for(within, digits=2) if within else decimals_for(value)
        text = number(
            value, decimals=min(places, 0 if self.binary or places < 2 else MOST_DECIMALS), signed=signed
        )
        return text if self.binary else self._with_unit(text)

    def _decimals(self, value: float, within: float | None) -> int:
        size = (within or value) * self.factor
        places = min(max(decimals_for(size, digits=2 if within else 3), 0), MOST_DECIMALS)
        if self.binary:
            return max(places, 1) if within else max(places - 1, 1)
        return 2 if self._is_currency and places == 1 else places

    @property
    def _is_currency(self) -> bool:
        return not self.binary and bool(self.unit) and unicodedata.category(self.unit[-1]) == "Sc"

    def _with_unit(self, text: str) -> str:
        if self.binary:
            return f"{text} points"
        if self._is_currency:
            digits = text.lstrip("+" + MINUS)
            return text.removesuffix(digits) + self.unit + digits
        return f"{text} {self.unit}".rstrip()


def titled(title: str, unit: str) -> str:
    return f"{title} ({unit})" if unit else title
