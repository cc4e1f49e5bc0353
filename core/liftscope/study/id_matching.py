"""Which ids of two tables are the same, and which columns hold them."""

import re
from difflib import SequenceMatcher
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from joblib import Parallel, cpu_count, delayed

from liftscope.errors import InputError
from liftscope.io.cells import SPACES, mask, matches
from liftscope.io.kinds import as_text
from liftscope.io.names import match_column, names_an_id, words
from liftscope.io.provenance import without_record

SAMPLE = 2_000
MOST_ROWS = 1_000_000  # searched for a sample's ids
MOST_CANDIDATES = 8  # in each table
_GENERIC = re.compile(r"\b(id|no|nr|num|number|nummer|key|ref|code)\b")


def id_codes(first: pd.Series, second: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """One number for each id, across both columns, and -1 for a blank.

    Letter case, spaces and leading zeros make no difference, except between ids that the `first` column, the
    list of people, holds apart.
    """
    if isinstance(second.dtype, pd.CategoricalDtype):
        own, other = id_codes(first, second.cat.categories.to_series())
        return own, np.append(other, -1)[second.cat.codes.to_numpy()]
    if first.dtype == second.dtype == "int64":
        own, ids = pd.factorize(first.to_numpy())
        other = _places(pa.array(second), pa.array(ids))
        other[other < 0] = len(ids) + pd.factorize(second.to_numpy()[other < 0])[0]
        return own, other
    listed, sought = _text(first), _text(second)
    rows = _places(sought, listed)
    rest = rows < 0
    codes = _loose_codes(pa.concat_arrays([listed, sought.filter(rest)]), len(listed))
    rows[rest] = np.arange(len(listed), len(codes))
    return codes[: len(listed)], codes[rows]


def _text(column: pd.Series) -> pa.Array:
    text = as_text(column)
    if matches(text[:SAMPLE], r"^\d[.,]\d+[eE]\+\d\d$").any():
        raise InputError(
            f"'{column.name}' has ids that a spreadsheet has rounded, as in 1.23E+11, so they cannot be "
            "matched. Export it again, without opening it in between."
        )
    return text


def _places(sought: pa.Array, listed: pa.Array) -> np.ndarray:
    """Each value's first place in `listed`, or -1."""

    def find(part: pa.Array) -> np.ndarray:
        return pc.fill_null(pc.index_in(part, listed, skip_nulls=True), -1).to_numpy()

    threads = min(cpu_count(), 1 + len(sought) // max(3 * len(listed), MOST_ROWS))
    size = len(sought) // threads + 1
    parts = (sought[at * size : (at + 1) * size] for at in range(threads))
    return np.concatenate(Parallel(threads, prefer="threads")(map(delayed(find), parts)), dtype=np.intp)


def _loose_codes(text: pa.Array, listed: int) -> np.ndarray:
    """The first so many values are the list's."""
    keys = _loosened(text)
    codes = _codes(keys)
    own = codes[:listed]
    if not (shared := np.flatnonzero((np.bincount(own + 1) > 1)[own + 1] & (own >= 0))).size:
        return codes
    exact = pc.utf8_trim(text, SPACES)
    spellings = pd.Series(_codes(exact.take(shared))).groupby(own[shared]).nunique()
    apart = np.isin(codes, spellings.index[spellings > 1]) & ~mask(pc.match_substring(text, "@"))
    codes[apart] = codes.max() + 1 + _codes(exact.filter(apart))
    return codes


def _codes(text: pa.Array) -> np.ndarray:
    return pc.fill_null(pc.dictionary_encode(text).indices, -1).to_numpy().astype(np.intp)


def _loosened(text: pa.Array) -> pa.Array:
    odd = mask(pc.or_(pc.invert(pc.ascii_is_alnum(text)), pc.starts_with(text, "0")))
    if odd.any():
        bare = pc.replace_substring_regex(text.filter(odd), f"[{SPACES}]+|^'", "")
        bare = pc.replace_substring_regex(bare, r"^0*(\d+?)(?:\.0)?$", r"\1")
        text = pc.replace_with_mask(text, odd, pc.if_else(pc.equal(bare, ""), None, bare))
    # Some systems issue ids of mixed case, in which the case counts.
    issued = matches(text[:SAMPLE], r"^[[:alnum:]]*(?:[a-z]\d*[A-Z].*\d|\d.*[a-z]\d*[A-Z])[[:alnum:]]*$")
    return text if len(text) and issued.mean() > 0.3 else pc.utf8_lower(text)


def likely_ids(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Any, Any]:
    """The column of each table to match by: those whose values and names pair off best."""
    return pairing(first, second)[1:]


def pairing(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, Any, Any]:
    """As likely_ids, after the share of the smaller one's ids that the other has."""
    tables = [without_record(table).iloc[:MOST_ROWS] for table in (first, second)]
    keys = [
        {name: _loosened(as_text(table[name])).drop_null() for name in _candidates(table, other)}
        for table, other in zip(tables, tables[::-1], strict=True)
    ]
    sizes = [{name: pc.count_distinct(one[:SAMPLE]).as_py() for name, one in side.items()} for side in keys]
    best = -np.inf, 0.0, first.columns[0], second.columns[0]
    for (name, one), (other_name, other) in product(keys[0].items(), keys[1].items()):
        shares = sorted((_found_in(one, other), _found_in(other, one)))
        # An id tells the rows of at least one table apart.
        telling = max(sizes[0][name] / len(one[:SAMPLE]), sizes[1][other_name] / len(other[:SAMPLE]))
        stem, other_stem = (_GENERIC.sub("", words(text)).strip() for text in (name, other_name))
        alike = SequenceMatcher(None, stem, other_stem).ratio()
        score = (shares[1] + shares[0] / 4 + alike**2 / 2 * (shares[1] > 0)) * telling**0.5 + alike / 100
        score += (names_an_id(name) + names_an_id(other_name)) / 20 - _is_own_key(
            tables[1][other_name], shares
        )
        if score > best[0]:
            best = score, shares[1] * (telling > 0.5), name, other_name
    return best[1:]


def _candidates(table: pd.DataFrame, other: pd.DataFrame) -> list[Any]:
    def promise(name: Any) -> float:
        sample = table[name].iloc[:SAMPLE].dropna()
        fractions = sample.dtype.kind == "f" and (sample % 1 != 0).any()
        if (
            sample.empty
            or fractions
            or sample.dtype.kind in "Mb"
            or not sample.astype("str").str.strip().any()
        ):
            return 0
        shared = match_column(other.columns, name) is not None
        return sample.nunique() / len(sample) + names_an_id(name) + shared / 2

    scores = {name: promise(name) for name in table}
    return sorted(filter(scores.__getitem__, scores), key=lambda name: -scores[name])[:MOST_CANDIDATES]


def _found_in(sought: pa.Array, values: pa.Array) -> float:
    sample = pc.unique(sought[:: len(sought) // SAMPLE + 1])
    return len(pc.unique(values.filter(pc.is_in(values, sample)))) / len(sample)


def _is_own_key(column: pd.Series, shares: list[float]) -> float:
    """A penalty for numbers that count a table's own rows: they fall within another's ids by chance."""
    numbers = pd.to_numeric(column.iloc[:SAMPLE].astype("str"), errors="coerce")
    return 0.3 * bool(shares[0] < 0.9 and (numbers.diff() == 1).mean() > 0.95)
