"""Type inference and conversion for one column."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import BLANK_WORDS, AmbiguousColumn, Cells, mask, matches
from liftscope.io.dates import ParsedDates, dates_from_numbers, without_stand_ins
from liftscope.io.labels import COMPASS_LETTERS, label_key, says_yes, tidy_label, yes_no
from liftscope.io.names import names_a_code, names_a_date, names_an_id
from liftscope.io.quantities import ParsedNumbers, has_code_digits, plain_numbers

# A rule is "kind" or "kind-convention", where the convention is a decimal mark or a date order.
RULES = {
    "number": "Number",
    "number-point": "Number, decimal point",
    "number-comma": "Number, decimal comma",
    "date": "Date",
    "date-dmy": "Date, day first",
    "date-mdy": "Date, month first",
    "date-ymd": "Date, year first",
    "label": "Label",
    "id": "Id or free text",
}
_CLOCK = r"^(?:[01]?\d|2[0-3]):\d\d(?::00)?$"
_MOST_STRAYS = 0.2
_FEW_VALUES = 12
_ENGLISH_ANSWERS = frozenset({"yes", "y", "true", "t", "1", "no", "n", "false", "f", "0"})


@dataclass(frozen=True)
class Request:
    """Constraints and fallbacks for typing a column."""

    rule: str = ""  # one of RULES to force it; "text" for a label or an id; empty to infer it
    decimal: str | None = None  # for values that can be read either way
    date_order: str | None = None
    blanks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Column:
    """A typed column and how it was read."""

    values: pd.Series
    rule: str  # one of RULES, or "unclear": then the values are the text as it was
    proven: bool = False  # the values themselves show the rule's convention
    strays: int = 0  # cells that are neither blank nor of the column's kind; read as blank
    stray_examples: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()  # spellings that were read as another label
    question: str = ""


def read_column(name: object, series: pd.Series, request: Request) -> Column:
    """Type one column. The result is on a fresh index."""
    series = series.reset_index(drop=True)
    kind = request.rule.partition("-")[0]
    if isinstance(series.dtype, pd.ArrowDtype):
        series = _from_arrow(pa.array(series), kind)
    if series.dtype == object or isinstance(series.dtype, pd.BooleanDtype):
        series = _infer_objects(series)
    if pd.api.types.is_timedelta64_dtype(series):
        series = series / pd.Timedelta(days=1)
    if isinstance(series.dtype, pd.CategoricalDtype) or series.dtype == bool:
        if kind in ("", "label") and not request.blanks:
            return _read_categories(series.astype("category"))
    elif pd.api.types.is_datetime64_any_dtype(series):
        if kind in ("", "date"):
            return Column(_date_series(series.dt.tz_localize(None).to_numpy()), "date")
    elif pd.api.types.is_numeric_dtype(series):
        if _may_be_quantity(name, request):
            return _read_typed_numbers(series)
        request = replace(request, rule="number-point" if kind == "number" else request.rule, decimal="point")
    text = as_text(series)
    try:
        return _read_text(name, text, request)
    except AmbiguousColumn as error:
        return Column(_string_series(text), "unclear", question=str(error))


def as_text(series: pd.Series) -> pa.Array:
    """Any column as text, with whole numbers written without a point."""
    if pd.api.types.is_float_dtype(series):
        values = series.to_numpy(float, na_value=np.nan)
        whole = (values == np.rint(values)) & (np.abs(values) < 2.0**63)
        digits = pc.cast(pa.array(np.where(whole, values, 0).astype(np.int64)), pa.large_string())
        return pc.if_else(whole, digits, pc.cast(pa.array(values, from_pandas=True), pa.large_string()))
    text = pa.array(series if pd.api.types.is_integer_dtype(series) else series.astype("str"))
    return pc.cast(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text, pa.large_string())


def _from_arrow(array: pa.Array, kind: str) -> pd.Series:
    """Whole numbers that a float would round become text, as do times of day."""
    if pa.types.is_integer(array.type) or (pa.types.is_decimal(array.type) and not array.type.scale):
        longest = max(abs(end or 0) for end in pc.min_max(array).as_py().values())
        if longest >= 2**53 and kind != "number":
            array = array.cast(pa.large_string())
    elif pa.types.is_time(array.type):
        array = array.cast(pa.large_string())
    return array.to_pandas(date_as_object=False)


def _infer_objects(series: pd.Series) -> pd.Series:
    held = pd.api.types.infer_dtype(series, skipna=True)
    if held == "boolean":
        return series.astype(object).where(series.notna(), None).astype("category")
    if held in ("integer", "floating", "mixed-integer-float", "decimal"):
        numbers = pd.to_numeric(series)
        if "float" in held or not numbers.abs().max() >= 2**53:
            return numbers
    return series.astype("str")


def _may_be_quantity(name: object, request: Request) -> bool:
    """False where digits must be read as text: as codes, as dates, or to match the user's blanks."""
    if request.blanks:
        return False
    return (
        request.rule.startswith("number") if request.rule else not (names_a_code(name) or names_a_date(name))
    )


def _read_typed_numbers(series: pd.Series) -> Column:
    if pd.api.types.is_integer_dtype(series) and not series.hasnans:
        return Column(series.astype("int64"), "number")
    values = series.astype("float64")
    infinite = np.isinf(values.to_numpy())
    if infinite.any():
        return Column(values.mask(infinite), "number", strays=int(infinite.sum()), stray_examples=("inf",))
    return Column(values, "number")


def _read_text(name: object, text: pa.Array, request: Request) -> Column:
    kind, _, convention = request.rule.partition("-")
    if _may_be_quantity(name, request) and (plain := plain_numbers(text)):
        values, mark = plain
        if convention in ("", mark or convention) and (kind or mark or not has_code_digits(text)):
            return Column(_numeric_series(values), _rule("number", convention or mark), mark is not None)

    cells = Cells.of(text)
    if request.blanks:
        cells = cells.without(request.blanks)
    if kind in ("label", "id", "text"):
        return _read_labels(name, cells, kind)
    filled = cells.without(BLANK_WORDS)
    if kind == "date":
        return _read_dates(filled, ParsedDates.of(filled.values), request)
    if kind == "number":
        return _read_numbers(filled, ParsedNumbers.of(filled.values), request)
    if not cells.counts.any():
        return Column(_numeric_series(np.full(len(text), np.nan)), "number")
    if not filled.counts.any():
        return _read_labels(name, cells)

    # Probe 200 values first, so that a long column of names is not parsed as numbers and as dates.
    probe = filled.values.take(np.linspace(0, len(filled.values) - 1, 200).astype(int))
    few = len(filled.values) <= 5000
    if few or ParsedNumbers.of(probe).readable.mean() > 0.3:
        parsed = ParsedNumbers.of(filled.values)
        if _mostly_readable(filled, parsed.readable) and not _is_code(name, cells, parsed):
            parsed.check_units()
            numbers = _read_numbers(filled, parsed, request)
            if names_a_date(name):
                dates = dates_from_numbers(numbers.values.to_numpy(float))
                if (np.isnat(dates) == numbers.values.isna()).all():
                    return replace(numbers, values=_date_series(dates), rule="date", proven=False)
            return numbers
    if few or ParsedDates.of(probe).readable.mean() > 0.3:
        parsed_dates = ParsedDates.of(filled.values)
        if _mostly_readable(filled, parsed_dates.readable):
            return _read_dates(filled, parsed_dates, request)
    return _read_labels(name, cells)


def _mostly_readable(cells: Cells, readable: np.ndarray) -> bool:
    """Whether the unreadable values are rare enough to be strays rather than labels."""
    strays = cells.counts[~readable]
    share = strays.sum() / cells.counts.sum()
    if strays.sum() == 1:
        return bool(share <= 0.25)
    if readable.sum() > _FEW_VALUES:
        return bool(share <= _MOST_STRAYS)
    # With few distinct numbers, a recurring word is a label, as in 1, 2, "Holdout".
    return bool(share <= _MOST_STRAYS and (share <= 0.01 or strays.max() <= 2))


def _is_code(name: object, cells: Cells, parsed: ParsedNumbers) -> bool:
    distinct = parsed.readable.sum()
    if parsed.unit and distinct <= _FEW_VALUES:
        return True  # courses of 2 days and 5 days
    if distinct <= 6 <= cells.counts.sum() / distinct and matches(parsed.text, _CLOCK)[parsed.readable].all():
        return True  # sent at 09:00 or at 18:30
    nones = cells.counts[cells.among({"none"})].sum() / cells.counts.sum()
    if distinct <= 5 and nones >= 0.05 and not matches(parsed.bare, r"^0+(?:[.,]0+)?$").any():
        return True  # offers of 5, 10 and None
    if matches(parsed.text, r"^'?\+?\d+(?:\.0)?$")[parsed.readable].all():
        return (names_a_code(name) and distinct > 2) or has_code_digits(parsed.bare)
    return False


def _read_numbers(cells: Cells, parsed: ParsedNumbers, request: Request) -> Column:
    forced = request.rule.partition("-")[2]
    mark, proven = (forced, False) if forced else parsed.decimal_mark(request.decimal)
    values = parsed.numbers(mark)
    column = Column(_numeric_series(values[cells.codes]), _rule("number", mark), proven)
    return _with_strays(column, cells, np.isnan(values))


def _read_dates(cells: Cells, parsed_dates: ParsedDates, request: Request) -> Column:
    forced = request.rule.partition("-")[2]
    order, proven = (forced, False) if forced else parsed_dates.order(request.date_order)
    values = parsed_dates.dates(order)
    counted = matches(cells.values, r"^(?:\d{5}(?:\.\d+)?|\d{8})$")
    if counted.any():
        values = values.copy()
        values[counted] = dates_from_numbers(pc.cast(cells.values.filter(counted), pa.float64()).to_numpy())
    column = Column(_date_series(values[cells.codes]), _rule("date", order), proven)
    return _with_strays(column, cells, np.isnat(values))


def _with_strays(column: Column, cells: Cells, unread: np.ndarray) -> Column:
    strays = np.flatnonzero(unread & (cells.counts > 0))
    commonest = strays[np.argsort(-cells.counts[strays], kind="stable")[:3]]
    examples = tuple(value[:40] for value in cells.values.take(commonest).to_pylist())
    return replace(column, strays=int(cells.counts[strays].sum()), stray_examples=examples)


def _read_labels(name: object, cells: Cells, kind: str = "") -> Column:
    distinct, filled = np.count_nonzero(cells.counts), cells.counts.sum()
    is_id = distinct > (min(filled / 2, 1000) if names_an_id(name) else max(0.9 * filled, 50))
    values = cells.values
    if pc.any(pc.or_(pc.ends_with(values, ".0"), pc.starts_with(values, "'"))).as_py():
        values = pc.replace_substring_regex(values, r"^'?(\d+)(?:\.0)?$", r"\1")
    if kind == "id" or (kind != "label" and is_id):
        # Letter case tells some systems' ids apart, so ids are only trimmed.
        return Column(_string_series(values.take(cells.codes)), "id")
    return _merge_spellings(values.to_pylist(), cells.counts, cells.codes)


def _read_categories(series: pd.Series) -> Column:
    categories = series.cat.categories
    if pd.api.types.infer_dtype(categories) != "string":
        return Column(series, "label")
    cells = Cells.of(pa.array([*categories, None], pa.large_string()))
    codes = cells.codes[series.cat.codes.to_numpy()]
    counts = np.bincount(codes, minlength=len(cells.values)) * mask(pc.is_valid(cells.values))
    column = _merge_spellings(cells.values.to_pylist(), counts, codes)
    unchanged = set(column.values.cat.categories) == set(categories)
    return Column(series, "label") if unchanged else column


def _merge_spellings(spellings: list[str | None], counts: np.ndarray, codes: np.ndarray) -> Column:
    """One category for each label, under its commonest spelling."""
    keys = [label_key(text) if text and count else "" for text, count in zip(spellings, counts, strict=True)]
    answers = set(keys) - BLANK_WORDS - {""}
    if answers <= _ENGLISH_ANSWERS and len({says_yes(key) for key in answers}) == 2:
        keys = [str(says_yes(key)) if key in answers else "" for key in keys]
    elif yes_no(answers) and answers.isdisjoint(COMPASS_LETTERS):
        keys = [key if key in answers or key != "na" else "" for key in keys]
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for key, text, count in zip(keys, spellings, counts.tolist(), strict=True):
        if key and text:
            uses[key][tidy_label(text)] += count
    shown = {key: min(used, key=lambda text: (-used[text], text)) for key, used in uses.items()}
    order = sorted(shown, key=lambda key: shown[key].casefold())
    place = {key: index for index, key in enumerate(order)}
    recoded = np.array([place.get(key, -1) for key in keys], dtype=np.int32)[codes]
    labels = pd.Categorical.from_codes(recoded, pd.Index([shown[key] for key in order], dtype="str"))
    merged = tuple(text for key, used in uses.items() for text in used if text != shown[key])
    return Column(pd.Series(labels), "label", merged=merged)


def _numeric_series(values: np.ndarray) -> pd.Series:
    """As int64 where that loses nothing. The head is tested first, to rule out most float columns cheaply."""
    whole = all(((part == np.rint(part)) & (np.abs(part) < 2**53)).all() for part in (values[:100], values))
    return pd.Series(values.astype(np.int64) if whole else values)


def _date_series(values: np.ndarray) -> pd.Series:
    return pd.Series(without_stand_ins(values), copy=False)


def _string_series(text: pa.Array) -> pd.Series:
    return pd.Series(pd.array(text, dtype="str"))


def _rule(kind: str, convention: str | None) -> str:
    return f"{kind}-{convention}" if convention else kind
