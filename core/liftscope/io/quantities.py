"""Vectorised parsing of formatted numbers: 1.234,50 €, (1,200), 12%."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import SPACES, AmbiguousColumn, first, mask, matches

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|MX|[RACS])?\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL"
    r"|MXN|INR|ZAR|SGD|kr\.?|zł|Kč|Ft|Rs\.?|円|元"
)
_SIGNED = r"^[-+]?(?:{})(?:[eE][-+]?\d+)?$"
# The second kind of grouping with commas is the Indian one: 12,34,567.
_FORMS = {
    "point": _SIGNED.format(r"(?:\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+"),
    "comma": _SIGNED.format(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+"),
}
EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DURATIONS = (
    r"^(?P<sign>-?)(?:(?P<d>\d+) days?,? )?(?P<h>\d{1,5}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?$",
    r"(?i)^(?P<sign>-?)P?(?:(?P<d>\d+)d ?)?T?(?:(?P<h>\d+) ?h(?:rs?)? ?)?"
    r"(?:(?P<m>\d+) ?m(?:in)? ?)?(?:(?P<s>\d+)s)?$",
)
# 5m could be millions, so units count only where some cell has two, or is marked as a duration.
_SHOWS_DURATIONS = (r"\d:\d\d", r"(?i)^-?(?:PT\d|\d+ ?[dhm](?:rs?|in)? ?\d+ ?[hms](?:in)?\b)")
_WRITTEN_BLANKS = pa.array(["", "NA", "N/A", "n/a", "NULL", "null", "#N/A", "-"], pa.large_string())
_REWRITES = (
    (r"^'", ""),
    (r"[−–]", "-"),
    (r"’", "'"),
    (rf"[{SPACES}]*(?:{_CURRENCY})[{SPACES}]*", ""),
    (r" ?%(\)?)$", r"\1"),
    (r"^\( *([^-]*?) *\)$", r"-\1"),
    (r"^(\d.*?)[.,]-$", r"\1"),
    (r"^(\d.*?) ?-$", r"-\1"),
    (r"^([-+]) ", r"\1"),
    (r"^-$", "0"),  # the accounting format writes zero as "$ -"
)


@dataclass(frozen=True)
class ParsedNumbers:
    """Distinct values, stripped of currencies and units (`bare`), and valid or not for each decimal mark."""

    text: pa.Array
    bare: pa.Array
    valid: dict[str, np.ndarray]
    unit: str  # a word after nearly every number, as in "12 km"

    @staticmethod
    def of(text: pa.Array) -> "ParsedNumbers":
        bare = text if pc.all(pc.string_is_ascii(text)).as_py() else pc.utf8_normalize(text, "NFKC")
        bare = _durations_as_hours(bare)
        for pattern, replacement in _REWRITES:
            if matches(bare, pattern).any():
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        if unit := _shared_unit(bare):
            bare = pc.replace_substring_regex(bare, rf"(?i)(\d) {unit}s?$", r"\1")
        return ParsedNumbers(text, bare, {mark: matches(bare, form) for mark, form in _FORMS.items()}, unit)

    @property
    def readable(self) -> np.ndarray:
        return self.valid["point"] | self.valid["comma"]

    def decimal_mark(self, fallback: str | None) -> tuple[str | None, bool]:
        """The mark (None where it makes no difference), and whether the values prove it."""
        only = {"point": self.valid["point"] & ~self.valid["comma"]}
        only["comma"] = self.valid["comma"] & ~self.valid["point"]
        proven = [mark for mark, shown in only.items() if shown.any()]
        either = matches(self.bare, EITHER_MARK)
        if len(proven) == 1:
            return proven[0], True
        if not either.any():
            return None, False
        if not proven and (mark := self._mark_from_thousands(either)):
            return mark, True
        if fallback and not proven:
            return fallback, False
        example = first(self.bare, either)
        raise AmbiguousColumn(
            f"'{first(self.text, either)}' can be {example.replace('.', '').replace(',', '')} or about "
            f"{float(example.replace(',', '.')):.1f}. Say whether its decimal mark is a point or a comma"
        )

    def _mark_from_thousands(self, either: np.ndarray) -> str | None:
        commas = either & matches(self.bare, ",")
        if commas.any() and (either & ~commas).any():
            return None
        if matches(self.text, r"^[-(]?[$£]")[either].all():
            return "point"
        # A fixed format would write 950.000 beside 1.200, so a bare 950 shows a thousands separator.
        if (either & matches(self.bare, "0$")).any() and matches(self.bare, r"^-?[1-9]\d{0,2}$").any():
            return "point" if commas.any() else "comma"
        return None

    def check_units(self) -> None:
        """Amounts in two currencies, or 5% beside 7, are not on one scale."""
        found = pc.extract_regex(self.text.filter(self.readable), f"(?P<sign>{_CURRENCY})")
        signs = pc.unique(pc.struct_field(found, "sign").drop_null()).to_pylist()
        same = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
        if len({same.get(sign, sign) for sign in signs}) > 1:
            raise AmbiguousColumn(
                f"it has amounts in both {signs[0]} and {signs[1]}. Convert them, or have it read as a "
                "number regardless"
            )
        percent = self.readable & matches(self.text, "%")
        plain = self.readable & ~percent & matches(self.bare, r"^-?(?:[2-9]|1\d)")
        if percent.any() and plain.any():
            raise AmbiguousColumn(
                f"it has both '{first(self.text, percent)}' and '{first(self.text, plain)}'. Write them "
                "alike, or have it read as a number regardless"
            )

    def numbers(self, mark: str | None) -> np.ndarray:
        """Each spelling's value, or NaN. One that is valid only under the other mark uses that."""
        comma = self.valid["comma"] if mark == "comma" else self.valid["comma"] & ~self.valid["point"]
        values = np.full(len(self.text), np.nan)
        for chosen, grouping in ((comma, r"[.' +]"), (self.valid["point"] & ~comma, r"[,' +]")):
            plain = pc.replace_substring_regex(self.bare.filter(chosen), grouping, "")
            plain = pc.replace_substring(plain, ",", ".")
            # Shifting the exponent makes 7.3% exactly 0.073, as dividing would not.
            percent = mask(pc.match_substring(self.text, "%"))[chosen]
            if percent.any():
                plain = pc.if_else(percent, pc.replace_substring_regex(plain, "^([^eE]*)$", r"\1e-2"), plain)
            values[chosen] = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(values), values, np.nan)


def _durations_as_hours(text: pa.Array) -> pa.Array:
    for pattern, sign in zip(_DURATIONS, _SHOWS_DURATIONS, strict=True):
        if not matches(text, sign).any() or not (rows := matches(text, pattern) & matches(text, r"\d")).any():
            continue
        found = pc.extract_regex(text.filter(rows), pattern)
        if ":" in sign and len(set(matches(found.field("s"), "."))) > 1:
            continue  # beside 1:02:03, 45:10 may be minutes or hours
        parts = (pc.replace_substring_regex(found.field(part), "^$", "0") for part in "dhms")
        hours = np.array([24, 1, 1 / 60, 1 / 3600]) @ [one.cast(pa.float64()).to_numpy() for one in parts]
        # With an exponent, the point cannot be taken for a thousands separator or for the column's mark.
        written = np.char.mod(
            "%de-9", np.rint(np.where(matches(found.field("sign"), "-"), -1e9, 1e9) * hours)
        )
        text = pc.replace_with_mask(text, rows, pa.array(written, text.type))
    return text


def _shared_unit(text: pa.Array) -> str:
    found = pc.extract_regex(pc.utf8_lower(text[:1000].drop_null()), r"^-?\d[\d.,]*(?: (?P<unit>\pL+?)s?)?$")
    units = Counter(pc.struct_field(found, "unit").drop_null().to_pylist())
    unit = max(units, key=units.__getitem__, default="")
    # These multiply the number, so they cannot be dropped.
    return "" if unit in ("k", "m", "mn", "bn", "mio", "tsd") or units[unit] < 0.9 * units.total() else unit


def plain_numbers(text: pa.Array) -> tuple[np.ndarray, str | None] | None:
    """The fast path: values and decimal mark of unformatted numbers, by one Arrow cast; else None."""
    head = text[:1000]
    marked = matches(head, "[.,]")
    if not matches(head, r"^-?\d").any() or (marked.any() and matches(head, EITHER_MARK)[marked].all()):
        return None
    mark = "comma" if matches(head, ",").any() else "point" if marked.any() else None
    if mark != "point" and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mask(pc.is_in(head, _WRITTEN_BLANKS)).any():
        text = pc.if_else(pc.is_in(text, _WRITTEN_BLANKS), None, text)
    try:
        for part in (text[:1000], text):  # a cast that fails is slow, so the head goes first
            pointed = pc.replace_substring(part, ",", ".") if mark == "comma" else part
            values = pc.cast(pointed, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else (values, mark)


def has_code_digits(text: pa.Array) -> bool:
    """True where digits have leading zeros, are too many for a quantity, or are a telephone number."""
    length = pc.binary_length(text)
    odd = pc.or_(pc.and_(pc.starts_with(text, "0"), pc.greater(length, 1)), pc.greater(length, 15))
    odd = pc.or_(odd, pc.starts_with(text, "+"))
    return bool(matches(text.filter(odd), r"^(?:0\d+|\d{16,}|\+\d{9,})$").any())
