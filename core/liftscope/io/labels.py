"""Label normalisation and matching, and recognition of yes and no."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from liftscope.io.cells import BLANK_WORDS, BLANKS

_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\u200e\u200f\u2060\ufeff"))
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)\.0+")

_YES = frozenset(
    "1 y yes t true on x ✓ ✔ ☑ checked ja j wahr waar sant sand oui o vrai si sí sì s sim verdadero "  # noqa: SIM905
    "verdadeiro vero tak prawda ano áno igen igaz kyllä tosi da evet doğru ya ναι да так истина "
    "是 はい 예 네 نعم כן हाँ".split()
)
_NO = frozenset(
    "0 n no f false off ✗ ✘ ☐ unchecked nein nee nej nei falsch onwaar falskt falsk usann non faux "  # noqa: SIM905
    "não nao falso nie fałsz ne nem hamis ei epätosi nu hayır hayir yanlış tidak όχι нет ні ложь "
    "否 いいえ 아니요 아니오 لا לא नहीं".split()
)
COMPASS_LETTERS = frozenset({"s", "o"})  # S and O mean yes (sí, oui), but beside N they may be regions
_NEGATION = re.compile(r"(?:did not|didn't|not|non|no|nicht|kein|keine|não|pas|un)[ _-]?(.+)")


def tidy_label(text: str) -> str:
    """The display form: NFC, with whitespace collapsed and invisible characters removed."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def label_key(value: object) -> str:
    """The comparison key: equal for 5, 5.0 and " 5", and for True and "TRUE"."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral | bool | np.bool_):
        value = int(float(value)) if float(value).is_integer() else value
    key = unicodedata.normalize("NFKC", tidy_label(str(value))).casefold()
    key = key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key
    whole = _WHOLE_WITH_ZEROS.fullmatch(key)
    return whole[1] if whole else key


def says_yes(value: object) -> bool | None:
    """True for a spelling of yes, False for one of no, None for any other label."""
    key = label_key(value)
    return True if key in _YES else False if key in _NO else None


def yes_no(values: Iterable[Any]) -> tuple[Any, Any] | None:
    """A column's two distinct values as (no, yes), or None where only the user can say (Stayed, Left)."""
    pair = list(values)
    if len(pair) != 2:
        return None
    for no, yes in (pair, pair[::-1]):
        negated = _NEGATION.fullmatch(label_key(no))
        if (says_yes(no), says_yes(yes)) == (False, True) or (negated and negated[1] == label_key(yes)):
            return no, yes
    return None


def label_finder(labels: Iterable[object]) -> Callable[[object], int]:
    """A function that gives a value's place among `labels`, or -1. The label "" is a blank.

    Without an exact match, TRUE finds Yes, 2134 finds 02134, and n/a finds the blank.
    """
    keys = [label_key(label) for label in labels]
    answers = all(says_yes(key) is not None and key not in COMPASS_LETTERS for key in keys if key)

    def loose_key(key: str) -> str | bool:
        if key in BLANKS or (answers and key in BLANK_WORDS):
            return ""
        if answers and key not in COMPASS_LETTERS and (answer := says_yes(key)) is not None:
            return answer
        return key.lstrip("0") or "0" if key.isdigit() else key

    exact, uses = {key: place for place, key in enumerate(keys)}, Counter(map(loose_key, keys))
    loose = {loose_key(key): place for key, place in exact.items() if uses[loose_key(key)] == 1}
    if True in loose and "" in loose:
        loose.setdefault(False, loose[""])  # a box that was ticked or left blank

    def find(value: object) -> int:
        key = label_key(value)
        return exact[key] if key in exact else loose.get(loose_key(key), -1)

    return find
