"""Two tables side by side, by id."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io import limits
from liftscope.io.grid import column_names
from liftscope.io.kinds import as_text
from liftscope.io.names import find_column, match_column
from liftscope.io.provenance import merged_record, record_of, recorded, spec_of, without_record
from liftscope.spec import Join
from liftscope.study.combine import arm_name
from liftscope.study.id_matching import id_codes
from liftscope.study.one_row import REPEATED, are_copies, reason_for, settle

LIST_REPEATS = 0.1  # a table with a smaller share of repeated ids is a list of people, and no log


@dataclass(frozen=True)
class Matches:
    """Counts of matching ids. Each pair is for the first table, then the second."""

    matched: int
    unmatched: tuple[int, int]  # rows whose id is blank or is not in the other table
    repeated: tuple[int, int]  # ids that occur in more than one row


@dataclass(frozen=True, eq=False)
class Joined:
    table: pd.DataFrame
    rows: tuple[np.ndarray, np.ndarray]  # for each table, the position of each joined row in it, or -1
    carried: dict[Any, tuple[int, Any]]  # the table and the name of each column that is taken as it is


def join(
    first: pd.DataFrame,
    second: pd.DataFrame,
    *,
    on: str,
    second_on: str | None = None,
    unmatched: Any = None,
    repeated: Any = None,
    many: bool = False,
    later: bool = False,
) -> pd.DataFrame:
    """One row for each id, with both tables' columns. Unmatched or repeated ids are refused until settled.

    unmatched: "drop" them, or keep those of one table ("keep-first", "keep-second") or of both
    ("keep-both"); a yes/no column then says who was in the other table.
    repeated: as in `one_row_each`. With `many`, the first table keeps all its rows.
    later: the second table was measured after treatment, so its columns are not suggested as features.
    """
    options: dict[str, Any] = {"unmatched": unmatched, "repeated": repeated, "many": many, "later": later}
    spec = Join(first=spec_of(first), second=spec_of(second), on=on, second_on=second_on, **options)
    return joined(first, second, spec).table


def joined(first: pd.DataFrame, second: pd.DataFrame, spec: Join) -> Joined:
    records, titles = (record_of(first), record_of(second)), titles_of(first, second)
    keys = key_columns(first, second, spec.on, spec.second_on)
    tables = without_record(first), without_record(second)
    ids = _ids(tables[0][keys[0]], tables[1][keys[1]])
    found = _count_matches(*ids)
    if not found.matched:
        raise no_match(spec.on, titles)
    rules = [_rule(side, tables, keys, ids, spec, titles) for side in (0, 1)]
    if any(found.unmatched) and spec.unmatched is None:
        message = f"Some rows have no match: {_counts(found.unmatched, titles)}. Say what to do with them."
        raise Question(message, "unmatched", unmatched_answers(titles))

    left_out: Counter[str] = Counter()
    doubled = np.concatenate(
        [one[pd.Index(one).duplicated() & (rule == "drop")] for one, rule in zip(ids, rules, strict=True)]
    )
    sides, varying = [], []
    for side, (table, codes, title) in enumerate(zip(tables, ids, titles, strict=True)):
        rows, of_one_row = settle(table.reset_index(drop=True), codes, keys[side], rules[side])
        rows = rows[~np.isin(codes[rows.index], doubled)]
        left_out[reason_for(rules[side], title)] = len(table) - len(rows)
        if spec.unmatched not in ("keep-both", ("keep-first", "keep-second")[side]):
            met = np.isin(codes[rows.index], ids[1 - side])
            left_out[f"Id of '{title}' has no match"] = int((~met).sum())
            rows = rows[met]
        sides.append(rows)
        varying.append(of_one_row)

    own, other = (codes[rows.index] for codes, rows in zip(ids, sides, strict=True))
    extra = np.flatnonzero(~np.isin(other, own))
    places = np.r_[: len(own), [-1] * len(extra)], np.r_[pd.Index(other).get_indexer(own), extra]
    limits.check_shape("the joined table", len(places[0]), first.shape[1] + second.shape[1])
    rows_of = [np.append(rows.index, -1)[at.astype(int)] for rows, at in zip(sides, places, strict=True)]
    one, two = (rows.reindex(at).reset_index(drop=True) for rows, at in zip(sides, rows_of, strict=True))
    # From the tables themselves: with a blank among them, long whole numbers would be rounded.
    texts = (
        as_text(table[key]).to_pandas().reindex(at).reset_index(drop=True)
        for table, key, at in zip(tables, keys, rows_of, strict=True)
    )
    one[keys[0]] = pd.Series.fillna(*texts)

    both, names = (rows_of[0] >= 0) & (rows_of[1] >= 0), {}
    for name in two.columns.drop(keys[1]):
        if (twin := match_column(one.columns, name)) is None:
            names[name] = name
        elif len(extra) or not as_text(one[twin][both]).equals(as_text(two[name][both])):
            names[name] = column_names([*map(str, one.columns), f"{name} ({titles[1]})"])[-1]
    table = pd.concat([one, two[list(names)].rename(columns=names)], axis=1)
    read_as = {new: records[1]["columns"][old] for old, new in names.items() if old in records[1]["columns"]}
    read_as |= records[0]["columns"] | {keys[0]: "id"}
    columns = {name: name for name in one if name != keys[0]}, names
    made: dict[str, list[Any]] = {"mark": [], "unmatched": [], "later": list(names.values()) * spec.later}
    made["of_one_row"] = [
        new for side in (0, 1) for old, new in columns[side].items() if old in varying[side]
    ]
    for at, title, own_names in zip(rows_of, titles, columns, strict=True):
        if (at < 0).any():
            made["mark"].append(mark := column_names([*map(str, table.columns), f"In {title}"])[-1])
            made["unmatched"] += own_names.values()
            table[mark], read_as[mark] = pd.Categorical.from_codes((at >= 0) * 1, ["no", "yes"]), "label"
    carried = {
        new: (side, old)
        for side in (0, 1)
        for old, new in columns[side].items()
        if rules[side] != "sum" or tables[side][old].dtype.kind not in "iuf"
    }
    carried |= {} if len(extra) else {keys[0]: (0, keys[0])}
    record = merged_record(records, read_as, **made)
    return Joined(recorded(table, record, spec, left_out), (rows_of[0], rows_of[1]), carried)


def key_columns(first: pd.DataFrame, second: pd.DataFrame, on: Any, second_on: Any) -> tuple[Any, Any]:
    one, other = (
        find_column(table.columns, name, where=f"'{record_of(table)['name']}'")
        for table, name in ((first, on), (second, on if second_on is None else second_on))
    )
    return one, other


def titles_of(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    """Short names that tell the two tables apart."""
    records = record_of(first), record_of(second)
    titles = [" + ".join(map(arm_name, record["name"].split(" + "))) for record in records]
    if titles[1] not in titles[0].split(" + "):
        return titles
    places = zip(records, ("first", "second"), strict=True)
    return [record["options"].get("sheet", f"{which} table") for record, which in places]


def no_match(on: Any, titles: Sequence[str]) -> InputError:
    return InputError(f"No value of '{on}' is in both '{titles[0]}' and '{titles[1]}'. Check the id columns.")


def match_ids(first: pd.DataFrame, second: pd.DataFrame, *, on: str, second_on: str | None = None) -> Matches:
    keys = key_columns(first, second, on, second_on)
    return _count_matches(*_ids(first[keys[0]], second[keys[1]]))


def unmatched_answers(titles: Sequence[str]) -> dict[str, str]:
    keep = {"keep-first": f"Keep those of “{titles[0]}”", "keep-second": f"Keep those of “{titles[1]}”"}
    return {"drop": "Leave them out", **keep, "keep-both": "Keep them all"}


def _ids(first: pd.Series, second: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each blank has a number of its own. The column with fewer repeats says which ids differ."""
    swapped = first.nunique() * second.count() < second.nunique() * first.count()
    codes = np.concatenate(id_codes(second, first)[::-1] if swapped else id_codes(first, second))
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    return codes[: len(first)], codes[len(first) :]


def _count_matches(first: np.ndarray, second: np.ndarray) -> Matches:
    met = np.isin(first, second)
    unmatched = int((~met).sum()), int((~np.isin(second, first)).sum())
    one, other = (int((np.bincount(codes[codes >= 0]) > 1).sum()) for codes in (first, second))
    return Matches(len(pd.unique(first[met])), unmatched, (one, other))


def _counts(pair: Sequence[int], titles: Sequence[str]) -> str:
    return " and ".join(f"{count:,} in '{title}'" for count, title in zip(pair, titles, strict=True) if count)


def _rule(
    side: int,
    tables: Sequence[pd.DataFrame],
    keys: Sequence[Any],
    ids: Sequence[np.ndarray],
    spec: Join,
    titles: Sequence[str],
) -> str:
    """What is done with one table's repeated ids. A list of people is never added up."""
    shares = [pd.Index(codes).duplicated().mean() for codes in ids]
    if not shares[side] or (spec.many and side == 0):
        return "keep"
    beside_a_log = spec.repeated == "sum" and shares[side] < min(LIST_REPEATS, shares[1 - side])
    if spec.repeated in (None, "sum") and are_copies(tables[side], ids[side], keys[side], sure=beside_a_log):
        return "copies"
    if spec.repeated is None:
        counts = np.multiply(_count_matches(ids[0], ids[1]).repeated, [not spec.many, 1]).tolist()
        message = f"Some ids are repeated: {_counts(counts, titles)}. Say what to do with them."
        raise Question(message, "repeated", REPEATED)
    if beside_a_log:
        raise InputError(
            f"'{titles[side]}' looks like a list of people, and a few of them have rows that differ. Adding "
            "those up would change who they are, so settle its repeats before the join."
        )
    return spec.repeated
