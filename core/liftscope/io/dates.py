"""Vectorised date parsing. The day/month order comes from the values, never from the locale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import AmbiguousColumn, first, mask, matches
from liftscope.io.names import words

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH_NAMES = (
    "january januar janvier janv enero janeiro gennaio januari",
    "february februar fevrier fevr febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei maj",
    "june juni juin junio junho giugno",
    "july juli juillet juil julio julho luglio",
    "august aout agosto augustus",
    "september sept septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling != "jui"
}
_PART = r"\d{1,4}|\pL{3,10}"
_GAP = r"(?:st|nd|rd|th|er)?(?: de | of |\.?[-/., 年月] ?)"
_DATE = (
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART}){_GAP}(?P<b>{_PART})"
    rf"(?:{_GAP}(?P<c>\d{{1,4}})[日.]?)?"
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?-i:Z|UTC|[A-Z]{1,4}T|[A-Z][a-z]+/[A-Za-z_/]+)? ?(?:[-+]\d\d:?(?:\d\d)?)?)?$"
)
_MONTH = r"(\pL{3})"
_CLOCK = r"(\d\d?:\d\d:\d\d)"
# How programs write a time, as the form above.
_REWRITES = (
    (r" \([\pL ]+\)$|\[[\w/+-]+\]$", ""),  # the zone's name, from JavaScript and Java
    (r" ?(?:GMT|UTC)([-+]\d\d?(?::?\d\d)?)?$", ""),
    (rf"^\pL{{3}} {_MONTH} +(\d\d?) {_CLOCK}(?: \S+)? (\d{{4}})$", r"\2 \1 \4 \3"),  # C and Java
    (rf"^(\d\d){_MONTH}(\d\d(?:\d\d)?)(?:[: ]|$)", r"\1-\2-\3 "),  # SAS and Stata
    (rf"^(\d\d/\pL{{3}}/\d{{4}}):{_CLOCK}", r"\1 \2"),  # web servers
    (r"^(.{8,}?)[ -](\d\d?)\.(\d\d)\.(\d\d)", r"\1 \2:\3:\4"),  # Oracle and Db2
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6"),
    (r"(:\d\d:\d\d)[,:](\d+)", r"\1.\2"),
    (r" at | +", " "),
    (r" $", ""),
)
_EPOCHS = np.array(["1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01"], "datetime64[us]")
_FIRST, _LAST = np.array(["1800-01-01", "2099-01-01"], "datetime64[us]")
_NOT_A_DATE = np.datetime64("NaT", "us")
_EXCEL_LAST_DAY = 2_958_465
_FIRST_YEAR_OF_LAST_CENTURY = 45  # 44 is 2044, and 45 is 1945


@dataclass(frozen=True)
class ParsedDates:
    """Distinct spellings, each parsed in every order of day, month and year."""

    text: pa.Array
    by_order: dict[str, np.ndarray]

    @staticmethod
    def of(text: pa.Array) -> "ParsedDates":
        try:
            pc.cast(text[:100], pa.timestamp("us"))
            iso = pc.cast(text, pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return ParsedDates(text, dict.fromkeys(ORDERS, iso))
        except pa.ArrowInvalid:
            return ParsedDates(text, _parse(_rewritten(text)))

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnat(np.stack(list(self.by_order.values()))).all(axis=0)

    def order(self, fallback: str | None) -> tuple[str | None, bool]:
        """The order (None where it makes no difference), and whether the values prove it."""
        readable = self.readable
        dates = {order: values[readable] for order, values in self.by_order.items()}
        possible = [order for order, values in dates.items() if not np.isnat(values).any()]
        if len(possible) == 1:
            return possible[0], True
        if not possible:
            day, month = (first(self.text, readable & np.isnat(self.by_order[o])) for o in ("mdy", "dmy"))
            raise AmbiguousColumn(
                f"'{day}' has the day first and '{month}' the month. Write them alike, or say which is right"
            )
        differ = np.any([dates[order] != dates[possible[0]] for order in possible], axis=0)
        if not differ.any():
            return None, False
        if fallback in possible:
            return fallback, False
        text = self.text.filter(readable)
        # No country writes the month first between full stops.
        if "dmy" in possible and matches(text, r"^\d+\.")[differ].all():
            return "dmy", False
        raise AmbiguousColumn(
            f"'{first(text, differ)}' can have the {' or the '.join(ORDERS[o].split()[0] for o in possible)} "
            "first. Say which"
        )

    def dates(self, order: str | None) -> np.ndarray:
        if order is None:
            order = min(ORDERS, key=lambda o: np.isnat(self.by_order[o]).sum())
        return self.by_order[order]


def month_number(word: str) -> int | None:
    return _MONTHS.get(word)


def dates_from_numbers(values: np.ndarray) -> np.ndarray:
    """YYYYMMDD integers and Excel serial numbers as dates; NaT for any other number."""
    with np.errstate(invalid="ignore"):
        packed = _from_ymd(
            np.where(values < 1e7, np.nan, values // 10_000), values // 100 % 100, values % 100
        )
    serial = ((values >= 10_000) & (values < 80_000)) | (values == _EXCEL_LAST_DAY)
    seconds = np.rint(np.where(serial, values, 0) * 86_400).astype("int64").astype("timedelta64[s]")
    return np.where(serial, np.datetime64("1899-12-30", "us") + seconds, packed)


def without_stand_ins(dates: np.ndarray) -> np.ndarray:
    """Blank where a system wrote "no date": the end of time, or its own first day, far from any other."""
    dates = dates.astype("datetime64[us]", copy=False)
    numbers = dates.view(np.int64)  # far quicker to compare
    if numbers.min(initial=1) > 0 and numbers.max(initial=0) < _LAST.astype(np.int64):
        return dates
    blank = (dates < _FIRST) | (dates >= _LAST)
    if (early := (dates <= _EPOCHS[-1]) & ~blank).any():
        for epoch in _EPOCHS[np.isin(_EPOCHS, dates[early])]:
            near = np.abs(dates - epoch) < np.timedelta64(15 * 365, "D")
            blank |= (dates == epoch) & np.isin(dates[near], _EPOCHS).all()
    return np.where(blank, _NOT_A_DATE, dates) if blank.any() else dates


def _rewritten(text: pa.Array) -> pa.Array:
    odd = ~matches(text, _DATE) & mask(pc.is_valid(text))
    if not odd.any():
        return text
    usual = text.filter(odd)
    for pattern, replacement in _REWRITES:
        usual = pc.replace_substring_regex(usual, pattern, replacement)
    return pc.replace_with_mask(text, odd, usual)


def _parse(text: pa.Array) -> dict[str, np.ndarray]:
    found = pc.extract_regex(text, _DATE)
    parts = {field.name: pc.struct_field(found, field.name) for field in found.type}
    (a, a_named, a_long), (b, b_named, b_long), (c, _, c_long) = (_parse_part(parts[key]) for key in "abc")
    no_c = mask(pc.equal(parts["c"], ""))
    short_c = mask(pc.equal(pc.binary_length(parts["c"]), 2))
    hour, minute, second = (np.nan_to_num(_parse_part(parts[key])[0]) for key in ("hour", "minute", "second"))
    hour = np.where(matches(parts["half"], "."), hour % 12 + 12 * matches(parts["half"], "[pP]"), hour)
    time = np.rint(((hour * 60 + minute) * 60 + second) * 1e6).astype("int64").astype("timedelta64[us]")

    year = np.where(c_long, c, np.where(short_c, _full_year(c), np.nan))
    if not matches(text, r"^\d\d\.\d\d\.\d\d\b").any():  # 1.2.10 is a version
        year[short_c & matches(text, r"^\d+\.\d+\.")] = np.nan
    day_first, month_first = _from_ymd(year, b, a), _from_ymd(year, a, b)
    year_first = np.where(matches(text, r"^\d\d-\d\d-\d\d\b"), _from_ymd(_full_year(a), b, c), _NOT_A_DATE)
    month_only = no_c & (a_named | b_named | matches(text, r"^(?:\d{4}[-/]\d\d|\d\d?/\d{4})$"))
    first_day = np.ones(len(text))
    certain: list[tuple[np.ndarray, Any]] = [
        (no_c & ~month_only, _NOT_A_DATE),
        (month_only & a_long, _from_ymd(a, b, first_day)),
        (month_only, _from_ymd(np.where(b_long, b, np.nan), a, first_day)),
        (a_long, _from_ymd(a, b, c)),
        (a_named, month_first),
        (b_named, day_first),
    ]
    return {
        order: np.select([case for case, _ in certain], [dates for _, dates in certain], otherwise) + time
        for order, otherwise in zip(ORDERS, (day_first, month_first, year_first), strict=True)
    }


def _parse_part(text: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A part's value, whether it is a month's name, and whether it has four digits."""
    encoded = pc.dictionary_encode(pc.fill_null(text, ""))
    spellings = encoded.dictionary.to_pylist()
    digits = np.array([spelling[:1].isdigit() for spelling in spellings], dtype=bool)
    value = [float(s) if d else _MONTHS.get(words(s), np.nan) for s, d in zip(spellings, digits, strict=True)]
    length = np.array([len(spelling) for spelling in spellings])
    codes = encoded.indices.to_numpy()
    return (
        np.array(value, dtype=float)[codes],
        (~digits & (length > 0))[codes],
        (digits & (length == 4))[codes],
    )


def _full_year(year: np.ndarray) -> np.ndarray:
    return year + np.where(year < _FIRST_YEAR_OF_LAST_CENTURY, 2000, 1900)


def _from_ymd(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    # Beyond these years, only the first and last days are dates: those that stand for "no date".
    ends = ((month == 1) & (day == 1)) | ((month == 12) & (day >= 30))
    valid = ((year >= 1800) & (year <= 2200)) | (ends & (year >= 0) & (year <= 9999))
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("int64").astype("datetime64[M]")
    dates = months + np.where(valid, day - 1, 0).astype("int64").astype("timedelta64[D]")
    return np.where(valid & (dates.astype("datetime64[M]") == months), dates, _NOT_A_DATE)
