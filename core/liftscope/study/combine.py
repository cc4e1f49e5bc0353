"""Several tables as one: stacked, where each is an arm, or joined by id."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.errors import InputError, Question
from liftscope.io import limits
from liftscope.io.cells import matches
from liftscope.io.columns import request_like
from liftscope.io.grid import column_names
from liftscope.io.kinds import Request, as_text, read_column
from liftscope.io.labels import label_key
from liftscope.io.names import find_column, match_column, name_key, names_an_id
from liftscope.io.provenance import record_of, recorded, spec_of
from liftscope.spec import Join, Stack

REPEATED = {
    "first": "Take its first row",
    "last": "Take its last row",
    "sum": "Add up its numbers",
    "drop": "Leave that id out",
}
_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"}


def arm_name(file_name: str) -> str:
    """A file's name without its folder and suffixes."""
    path = PurePath(file_name)
    while path.suffix.lower() in _SUFFIXES:
        path = path.with_suffix("")
    return path.name


def part_names(files: Sequence[str]) -> list[str]:
    """A different name for each file: its own without folder and suffixes, unless two would be the same."""
    names = list(map(arm_name, files))
    return names if len(set(names)) == len(names) else column_names(files)


def are_alike(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether two tables have mostly the same columns, as parts of one table would."""
    mine, theirs = ({name_key(name) for name in table} for table in (one, other))
    return len(mine & theirs) > max(len(mine), len(theirs)) / 2


def stack(tables: Mapping[str, pd.DataFrame], *, column: str = "group") -> pd.DataFrame:
    """The tables one below another, with a first column that gives each row's key in `tables`."""
    if len({label_key(name) for name in tables}) < max(len(tables), 2):
        raise InputError("Stacking needs at least two files or sheets, each with a name of its own.")
    names: list[Any] = []
    parts = []
    for table in tables.values():
        renamed = table.set_axis([match_column(names, name) or name for name in table], axis=1)
        parts.append(renamed if renamed.columns.is_unique else table)
        names += [name for name in parts[-1].columns if name not in names]
    for name, part in list(zip(tables, parts, strict=True))[1:]:
        if not are_alike(part, parts[0]):
            raise InputError(
                f"'{name}' and '{next(iter(tables))}' have mostly different columns, so they cannot be "
                "stacked. If they describe the same people, join them by id."
            )
    limits.check_shape("the stacked table", sum(map(len, parts)), len(names) + 1)
    records = [record_of(table) for table in tables.values()]
    rules = [
        {new: record["columns"].get(old, "") for new, old in zip(part.columns, table.columns, strict=True)}
        for part, table, record in zip(parts, tables.values(), records, strict=True)
    ]
    column = column_names([*map(str, names), column])[-1]
    codes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    columns = {column: pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(tables))))}
    record = _merge_records(records, {column: "label"})
    for name in names:
        pieces = [part[name] if name in part else pd.Series(np.nan, part.index) for part in parts]
        own_rules = [rule.get(name, "") for rule in rules]
        columns[name], record["columns"][name] = _stack_column(name, pieces, own_rules)
    spec = Stack(tables={str(name): spec_of(table) for name, table in tables.items()}, column=column)
    return recorded(pd.DataFrame(columns), record, spec)


def _stack_column(name: Any, pieces: list[pd.Series], rules: list[str]) -> tuple[pd.Series, str]:
    """Concatenate a column's pieces, which may have been read as different kinds. Also returns its rule."""
    # A format, such as number-point, that one file shows can settle another file's unclear column.
    shown = {rule for rule in rules if "-" in rule}
    if "unclear" in rules and len(shown) == 1:
        again = [read_column(name, piece, request_like(next(iter(shown)))) for piece in pieces]
        if not any(column.strays or column.question for column in again):
            pieces, rules = [column.values for column in again], list(shown)
    kinds = {"f" if piece.dtype.kind in "if" else piece.dtype.kind for piece in pieces if piece.count()}
    if kinds <= {"f"} or kinds == {"M"}:
        kind = "date" if kinds == {"M"} else "number"
        if kind == "date":
            pieces = [
                one if one.count() else pd.Series(pd.NaT, one.index, "datetime64[us]") for one in pieces
            ]
        values = pd.concat(pieces, ignore_index=True)
        rule = next(iter(shown)) if len(shown) == 1 else kind
        return (values.astype(float) if values.dtype == object else values), rule
    text = pa.concat_arrays([as_text(piece) for piece in pieces]).to_pandas()
    if "unclear" in rules:
        return text, "unclear"
    stacked = read_column(name, text, Request("id" if "id" in rules else "label" if "label" in rules else ""))
    return stacked.values, stacked.rule


@dataclass(frozen=True)
class Matches:
    """Counts of matching ids. Each pair is for the first table, then the second."""

    matched: int
    unmatched: tuple[int, int]  # rows whose id is blank or is not in the other table
    repeated: tuple[int, int]  # ids that occur in more than one row


def likely_ids(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Any, Any]:
    """The column of each table to join by: an id that both have, each one's own id, or any shared name."""
    shared = [(name, other) for name in first if (other := match_column(second.columns, name)) is not None]
    ids = [
        [name for name in table if names_an_id(name) or table[name].dtype == "str"]
        for table in (first, second)
    ]
    pairs = [*(pair for pair in shared if pair[0] in ids[0]), *zip(*ids, strict=False), *shared]
    return pairs[0] if pairs else (first.columns[0], second.columns[0])


def match_ids(first: pd.DataFrame, second: pd.DataFrame, *, on: str, second_on: str | None = None) -> Matches:
    return _count_matches(*_id_codes(first, second, on, second_on))


def join(
    first: pd.DataFrame,
    second: pd.DataFrame,
    *,
    on: str,
    second_on: str | None = None,
    unmatched: Any = None,
    repeated: Any = None,
) -> pd.DataFrame:
    """One row for each id, with both tables' columns. Unmatched or repeated ids are refused until settled.

    unmatched: "drop" them, or keep those of one table ("keep-first", "keep-second") or of both
    ("keep-both"); a yes/no column then says who was in the other table.
    repeated: take an id's "first" or "last" row, "sum" its quantities, or "drop" the id.
    """
    options: dict[str, Any] = {"on": on, "second_on": second_on, "unmatched": unmatched, "repeated": repeated}
    spec = Join(first=spec_of(first), second=spec_of(second), **options)
    ids = _id_codes(first, second, on, second_on)
    records = record_of(first), record_of(second)
    titles = [arm_name(record["name"]) for record in records]
    if titles[0] == titles[1]:
        titles = [
            record["options"].get("sheet", f"{which} table")
            for record, which in zip(records, ("first", "second"), strict=True)
        ]
    _check_matches(_count_matches(*ids), titles, on, unmatched, repeated)
    keys = find_column(first.columns, on), find_column(second.columns, second_on or on)

    left_out: Counter[str] = Counter()
    doubled = np.concatenate([codes[pd.Index(codes).duplicated() & (repeated == "drop")] for codes in ids])
    sides = []
    for side, (table, codes, title) in enumerate(zip((first, second), ids, titles, strict=True)):
        rows = _deduplicate(table.set_axis(codes), keys[side], repeated).drop(doubled, errors="ignore")
        reason = f"Repeated id in '{title}'" + " (added to its first row)" * (repeated == "sum")
        left_out[reason] = len(table) - len(rows)
        if unmatched not in ("keep-both", ("keep-first", "keep-second")[side]):
            found = rows.index.isin(ids[1 - side])
            left_out[f"Id of '{title}' has no match"] = int((~found).sum())
            rows = rows[found]
        sides.append(rows)

    order = sides[0].index.append(sides[1].index.difference(sides[0].index, sort=False))
    limits.check_shape("the joined table", len(order), first.shape[1] + second.shape[1])
    one, other = (side.reindex(order) for side in sides)
    if len(order) > len(sides[0]):
        one[keys[0]] = as_text(one[keys[0]]).to_pandas().fillna(as_text(other[keys[1]]).to_pandas()).array
    other = other.drop(columns=keys[1])
    shared = [name for name in other if match_column(one.columns, name) is not None]
    other = other.drop(columns=[name for name in shared if name in one and one[name].equals(other[name])])
    renames = {name: f"{name} ({titles[1]})" for name in shared}
    joined = pd.concat([one, other.rename(columns=renames)], axis=1)
    rules = {renames.get(name, name): rule for name, rule in records[1]["columns"].items() if name in other}
    rules |= records[0]["columns"] | {keys[0]: "id"}
    joined[keys[0]] = as_text(joined[keys[0]]).to_pandas().array
    for side, title in zip(sides, titles, strict=True):
        if len(side) < len(order):
            mark = column_names([*map(str, joined.columns), f"In {title}"])[-1]
            joined[mark] = pd.Categorical.from_codes(order.isin(side.index).astype(int), ["no", "yes"])
            rules[mark] = "label"
    return recorded(joined.reset_index(drop=True), _merge_records(records, rules), spec, left_out)


def _id_codes(
    first: pd.DataFrame, second: pd.DataFrame, on: str, second_on: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """One number for each id, across both tables. Each blank has a number of its own."""
    texts = []
    for table, name in ((first, on), (second, second_on or on)):
        column = find_column(table.columns, name, where=f"'{record_of(table)['name']}'")
        texts.append(pc.utf8_trim_whitespace(as_text(table[column])))
    # Ignore case, and leading zeros that a spreadsheet dropped, unless that would merge distinct ids.
    looser = [pc.utf8_lower]
    if matches(texts[0], r"^0\d").any() != matches(texts[1], r"^0\d").any():
        looser.append(lambda text: pc.replace_substring_regex(text, r"^0+(\d)", r"\1"))
    for loosen in looser:
        loose = [loosen(text) for text in texts]
        pairs = zip(texts, loose, strict=True)
        if all(a.equals(b) or pc.count_distinct(a) == pc.count_distinct(b) for a, b in pairs):
            texts = loose
    codes = pc.fill_null(pc.dictionary_encode(pa.concat_arrays(texts)).indices, -1).to_numpy()
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    return codes[: len(first)], codes[len(first) :]


def _count_matches(first: np.ndarray, second: np.ndarray) -> Matches:
    met = np.isin(first, second)
    unmatched = int((~met).sum()), int((~np.isin(second, first)).sum())
    one, other = (int((np.bincount(codes[codes >= 0]) > 1).sum()) for codes in (first, second))
    return Matches(len(pd.unique(first[met])), unmatched, (one, other))


def _check_matches(
    found: Matches, titles: Sequence[str], on: str, unmatched: str | None, repeated: str | None
) -> None:
    def counts(pair: tuple[int, int]) -> str:
        return " and ".join(
            f"{count:,} in '{title}'" for count, title in zip(pair, titles, strict=True) if count
        )

    if not found.matched:
        raise InputError(
            f"No value of '{on}' is in both '{titles[0]}' and '{titles[1]}'. Check the id columns."
        )
    if any(found.repeated) and repeated is None:
        message = f"Some ids are repeated: {counts(found.repeated)}. Say what to do with them."
        raise Question(message, "repeated", REPEATED)
    if any(found.unmatched) and unmatched is None:
        message = f"Some rows have no match: {counts(found.unmatched)}. Say what to do with them."
        raise Question(message, "unmatched", unmatched_answers(titles))


def unmatched_answers(titles: Sequence[str]) -> dict[str, str]:
    keep = {"keep-first": f"Keep those of “{titles[0]}”", "keep-second": f"Keep those of “{titles[1]}”"}
    return {"drop": "Leave them out", **keep, "keep-both": "Keep them all"}


def _deduplicate(rows: pd.DataFrame, key: Any, repeated: str | None) -> pd.DataFrame:
    rows.attrs = {}
    once = rows[~rows.index.duplicated("last" if repeated == "last" else "first")]
    if repeated == "sum" and len(once) < len(rows):
        quantities = rows.drop(columns=key).select_dtypes("number")
        once[quantities.columns] = quantities.groupby(level=0).sum(min_count=1)
    return once


def _merge_records(records: Sequence[Mapping[str, Any]], rules: dict[Any, str]) -> dict[str, Any]:
    totals = {
        part: dict(sum((Counter(record[part]) for record in records), Counter()))
        for part in ("strays", "left_out")
    }
    notes = [note for record in records for note in record["notes"]]
    name = " + ".join(dict.fromkeys(record["name"] for record in records))
    return {**records[0], **totals, "name": name, "columns": rules, "notes": notes}
