"""Likely roles for a table's columns. They are suggestions: the user confirms them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from liftscope.io.labels import says_yes, yes_no
from liftscope.io.names import names_a_code, names_an_id, words
from liftscope.io.provenance import made_as
from liftscope.study.arms import MOST_ARMS
from liftscope.study.encoding import is_quantity
from liftscope.study.table_sample import sample_rows

# Earlier patterns take priority.
_TREATMENTS = (
    r"^(treatment|treat|treated|arm|variant|assignment|assigned|t|w|z)$",
    r"\b(treat\w*|arm|variant|assign\w*|intervention|condition|experiment\w*|test group|ab)\b",
    r"\b(offer\w*|promo|training|trained|programme|program|coach\w*|mentor\w*|discount|coupon|voucher)\b",
    r"^(group|promotion|campaign( name| type)?|e ?mail|mailing|gruppe|grupo|groupe)$",
    r"\b(attended|enrolled|exposed|contacted|invited|course|workshop|schulung|treinamento)\b",
)
GIVEN = (
    r"\b(sen[dt]s?\b|e? ?mail(ed|ing)|train|course|attend|invit|enrol|treat|contacted|recipient|participa"
    r"|promo|complet)"
)
_CONTROLS = (
    r"\b(control|ctrl|holdout|hold out|placebo|kontroll\w*|controle|temoin|untreated|baseline)\b",
    r"^(no|not|non|none|nothing|without|kein\w*|sans|sin|sem|did not|up to)\b",
    r"^(usual|standard|current|existing|old|default|bau|na|a)\b",
)
_OUTCOMES = (
    r"^y$|\b(outcome|result|target|response|responded)\b",
    r"\b(after|post)\b",
    r"\b(visit|visited|conversion|converted|purchased?|bought|churn\w*|attrition|terminated|left|retained"
    r"|stayed|renewed|subscribed|redeemed|promoted)\b",
    r"\b(spend|spent|sales|revenue|profit|earn\w*|productivity|performance|orders?|score)\b",
)
_MONEY = (r"\b(amount|paid|revenue|total|sales|spend|value|betrag|umsatz)\b", r"\bprice\b")
_EARLIER = re.compile(r"\b(pre|prior|prev\w*|before|baseline|past|last|history|since)\b")
_UNWANTED = re.compile(
    r"\b(churn\w*|attrit\w*|terminat\w*|left|leaver?|quit\w*|resign\w*|exit\w*|cancel\w*|unsubscri\w*|lapsed?"
    r"|complain\w*|default\w*|absen\w*|sick\w*|accidents?|incidents?|injur\w*|errors?|defects?|dropped"
    r"|refund\w*|bounce\w*|costs?|delays?|late|fail\w*|lost|burnout|stress|(staff|employee) turnover"
    r"|(termed|(?:^|(?<=vol )|(?<=is ))term)( flag| status)?$|drop ?out|opt\w* out"
    r"|(handl\w+|wait\w*|resolution) time|kundig\w*|gekundigt)\b"
)
_DEPARTURES = ("terminated", "churned", "attrition", "attrited", "resigned", "cancelled", "unsubscribed")
_NEGATED = re.compile(r"\b(no|not|non|without|never)\b")
_SENSITIVE = re.compile(
    r"\b(sex|gender\w*|male|female|woman|man|geschlecht|sexo|sexe|genero|age|aged|alter|edad|idade|birth\w*|dob"
    r"|yob|born|ethnic\w*|race|racial|black|white|hisp\w*|latin[oax]|asian|minority|nationality|citizen\w*|migra\w*"
    r"|immigra\w*|religio\w*|faith|caste|disab\w*|pregnan\w*|maternity|marital\w*|married|marr|sexual\w*|lgbt\w*"
    r"|veteran\w*|union)\b"
)
# Long stems are found anywhere in a word; short ones only beside the words that qualify a column.
_STEMS = re.compile(
    r"birth|gender|ethnic|religio|disab|pregnan|marital|nationality|citizen|veteran|absen|churn|attrit"
    r"|(?<!de)terminat|resign|cancel|complain|unsubscri|accident|injur|refund|defect|sick"
)
_QUALIFIED = re.compile(
    r"\b(is|has|did|vol|invol|emp|employee|cust|customer|user|num|days|hrs|total)?(age|sex|race|male|female|dob"
    r"|term|termd|left|quit|late|exit)(band|group|grp|range|desc|code|id|cat|type|flag|years|yrs|status)?\b"
)
_NOT_OF_A_PERSON = re.compile(r"\b(account|store|product|device|contract|collar|friday|label|hours|days)\b")


@dataclass(frozen=True)
class Suggestion:
    """None wherever nothing in the table points to a choice."""

    treatment: Any
    control: Any
    outcome: Any
    success: Any
    higher_is_better: bool
    id: Any


def suggest_roles(table: pd.DataFrame) -> Suggestion:
    sample = sample_rows(table)
    values = {name: series.dropna().unique() for name, series in sample.items()}
    arms = {
        name: found
        for name, found in values.items()
        if 2 <= len(found) + (len(found) == 1 and sample[name].hasnans) <= MOST_ARMS
        and not _EARLIER.search(words(name))
        and sample[name].dtype.kind != "M"
        and not (len(found) == 1 and name in made_as(table, "unmatched"))
    }
    with_control = [name for name, found in arms.items() if _match(found, _CONTROLS[:1]) is not None]
    marks = [name for name in made_as(table, "mark") if name in arms]
    # A date that only some have is an event: a course, or leaving.
    dated = [
        name for name, one in sample.items() if one.dtype.kind == "M" and 0.05 < one.isna().mean() < 0.99
    ]
    # A list's own date says when as well as who. An event log has used it already, as the start.
    lists = (sample[mark] == "yes" for mark in marks if not made_as(table, "window"))
    listed = [name for rows in lists for name in dated if (sample[name].notna() == rows).all()]
    treatment = _coalesce(
        _match(with_control, _TREATMENTS),
        *with_control,
        _match(listed, [GIVEN]),
        _match(arms, _TREATMENTS),
        _match([*marks, *(name for name in arms if yes_no(arms[name]))], [GIVEN]),
        _match(dated, [*_TREATMENTS, GIVEN]),
        *(name for name in listed if not _is_unwanted(name)),
        *marks,
    )
    measurable = [
        name
        for name, found in values.items()
        if name != treatment
        and not names_a_code(name)
        and not _EARLIER.search(words(name))
        and (len(found) == 2 or (len(found) > 0 and pd.api.types.is_numeric_dtype(sample[name])))
    ]
    # Outcomes tend to be the last columns. Of several that came afterwards, the best named is taken.
    later = [name for name in measurable if name in made_as(table, "later")][::-1]
    after = [name for name in reversed(measurable) if re.search(_OUTCOMES[1], words(name))]
    outcome = _coalesce(
        _match(later or reversed(measurable), _OUTCOMES[:1]),
        _match(later or after, _OUTCOMES[2:]),
        *later,
        _match(reversed(measurable), _OUTCOMES),
        *filter(_is_unwanted, dated),
    )
    success = None if outcome is None else suggest_success(values[outcome])
    unique = [name for name, found in values.items() if len(found) == len(sample)]
    return Suggestion(
        treatment=treatment,
        control=None if treatment is None or treatment in dated else suggest_control(values[treatment]),
        outcome=outcome,
        success=success,
        higher_is_better=more_is_better(outcome, success),
        id=_coalesce(*filter(names_an_id, unique), *(name for name in unique if sample[name].dtype == "str")),
    )


def suggest_control(arms: Iterable[Any]) -> Any:
    """The arm that sounds like no treatment, or None."""
    arms = list(arms)
    pair = yes_no(arms)
    if pair:
        return pair[0]
    if arms and not any(isinstance(arm, str) for arm in arms):
        return min(arms) if len(arms) > 1 else None
    return _coalesce(_match(arms, _CONTROLS), *(arm for arm in arms if says_yes(arm) is False))


def are_arms(names: Iterable[str]) -> bool:
    """Whether a workbook's sheets are named as the arms of a study."""
    return _match(names, _CONTROLS[:1]) is not None


def suggest_amount(log: pd.DataFrame, taken: Iterable[Any]) -> list[Any]:
    """The log's column that is most like money, if it has any quantity."""
    sample, taken = sample_rows(log), set(taken)
    numbers = [
        name for name in sample.select_dtypes("number") if name not in taken and not names_a_code(name)
    ]
    numbers = [name for name in numbers if not (sample[name].is_unique and sample[name].dtype.kind == "i")]
    fractions = (name for name in numbers if (sample[name].dropna() % 1 != 0).any())
    return [one for one in [_coalesce(_match(numbers, _MONEY), *fractions, *numbers)] if one is not None]


def suggest_success(values: Iterable[Any]) -> Any:
    """Of an outcome's two values, the one that is usually counted; None for any other outcome."""
    values = list(values)
    if len(values) != 2:
        return None
    pair = yes_no(values)
    if pair or not all(isinstance(value, str) for value in values):
        return pair[1] if pair else None
    unwanted = [value for value in values if _is_unwanted(value)]
    return unwanted[0] if len(unwanted) == 1 else _match(values, _OUTCOMES)


def more_is_better(outcome: Any, success: Any = None) -> bool:
    """False for churn, attrition, sick days and the like, unless it is their absence that is counted."""
    answer = None if success is None else says_yes(success)
    if success is not None and answer is None:
        return not _is_unwanted(success)
    return _is_unwanted(outcome) == (answer is False)


def sensitive_columns(table: pd.DataFrame) -> list[Any]:
    """Columns that look like sex, age, ethnicity or another protected characteristic."""
    columns = sample_rows(table).items()
    return [name for name, one in columns if _sensitive_name(name) or _sensitive_labels(one) or _births(one)]


def _sensitive_name(name: Any) -> bool:
    text = _unglued(name)
    return bool(_SENSITIVE.search(text)) and not _NOT_OF_A_PERSON.search(text)


def _births(series: pd.Series) -> bool:
    """Years or dates that spread over the lives of today's adults, and stop where adults do."""
    years = series.dt.year if series.dtype.kind == "M" else series
    if years.dtype.kind not in "if" or years.count() < 20:
        return False
    oldest, middle, youngest = date.today().year - years.quantile([0.02, 0.5, 0.98]).to_numpy(float)
    return bool(
        youngest >= 15 and youngest + 15 <= oldest <= 110 and middle >= 25 and (years.dropna() % 1 == 0).all()
    )


def _sensitive_labels(series: pd.Series) -> bool:
    if is_quantity(series) or len(found := series.dropna().unique()) > MOST_ARMS:
        return False
    labels = set(map(words, found))
    known = ({"male", "female"}, {"man", "woman"}, {"men", "women"}, {"black", "white", "asian"})
    return any(one <= labels for one in known) or {"m", "f"} <= labels <= {"m", "f", "x", "d", "u", "o"}


def _is_unwanted(name: Any) -> bool:
    text = _unglued(name)
    unwanted = _UNWANTED.search(text) or any(map(_shortens_a_departure, text.split()))
    return bool(unwanted) != bool(_NEGATED.search(text))


def _unglued(name: Any) -> str:
    """A name's words, also where they are run together: yearofbirth, hrsabsent, ageband."""
    return " ".join(_QUALIFIED.sub(r"\1 \2 \3", _STEMS.sub(r" \g<0>", words(name))).split())


def _shortens_a_departure(word: str) -> bool:
    """Termd and chrnd keep a word's consonants, in order; unsub keeps its start."""
    letters = re.compile(".*".join(map(re.escape, word)))
    squeezed = len(word) >= 4 and sum(map(word.count, "aeiou")) <= (len(word) > 4)
    return any(
        (squeezed and letters.match(one)) or (len(word) > 4 and one.startswith(word)) for one in _DEPARTURES
    )


def _match(names: Iterable[Any], patterns: Iterable[str]) -> Any:
    spelled = [(name, words(name)) for name in names]
    return next((name for pattern in patterns for name, text in spelled if re.search(pattern, text)), None)


def _coalesce(*choices: Any) -> Any:
    return next((choice for choice in choices if choice is not None), None)
