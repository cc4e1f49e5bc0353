"""Effects and treatment choices for new rows. The dashboard, the command and Dask all use this."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any

import pandas as pd

from liftscope.io.atomic import Place, refuse_overwriting, replacing
from liftscope.io.carried import one_type_each
from liftscope.io.raw import Part
from liftscope.io.reading import Reading, cell_types, read_in_parts
from liftscope.io.source import FileLike
from liftscope.io.writers import Format, write_tables
from liftscope.nuisance.support import SupportModel
from liftscope.policy.allocation import Cutoff, choose
from liftscope.policy.listing import target_list
from liftscope.policy.policy import Policy
from liftscope.policy.prices import Prices
from liftscope.policy.shortlist import Shortlist, merge
from liftscope.progress import Progress, Tracker
from liftscope.reporting.numbers import count, counted
from liftscope.reporting.report_summary import strays
from liftscope.result import Predictor
from liftscope.scoring.drift import Drift, drift_of, unseen_labels
from liftscope.scoring.exports import assemble, choice_columns, support_status
from liftscope.study.ids import identified
from liftscope.study.study import Design

BATCH_CELLS = 3_000_000  # of the encoded matrix
MOST_BATCH_ROWS = 100_000
NO_LIMIT = Cutoff()


@dataclass(frozen=True, eq=False)
class Scored:
    """Summary counts of a scoring run, additive over batches and files."""

    drift: Drift
    unsupported: int  # rows, for at least one arm
    treated: Counter[Any]  # by arm
    cost: float
    left_out: Counter[str] = field(default_factory=Counter)  # lines of the file that were not rows, by reason
    strays: Counter[str] = field(default_factory=Counter)  # values that were read as blanks, by column
    notes: list[str] = field(default_factory=list)  # on cells that the format could not hold as they were

    @property
    def rows(self) -> int:
        return self.drift.rows

    @property
    def sentences(self) -> list[str]:
        unreadable = "; ".join(strays(self.strays))
        return [
            f"Scored {counted(self.rows, 'row')}.",
            *[f"Marked unsupported, for want of comparable people in the study: {count(self.unsupported)}."]
            * bool(self.unsupported),
            *(f"Left out: {counted(rows, 'row')} ({reason})." for reason, rows in self.left_out.items()),
            *[f"Unreadable, so taken as blank: {unreadable}."] * bool(unreadable),
            *dict.fromkeys(self.notes),
        ]

    def __add__(self, more: "Scored") -> "Scored":
        return Scored(*map(add, vars(self).values(), vars(more).values()))


@dataclass(frozen=True, eq=False)
class Scorer:
    """The fitted models, without any studied row. With `targeting` it also chooses an arm."""

    design: Design
    predictor: Predictor
    support_model: SupportModel
    targeting: tuple[Policy, Prices] | None = None

    @property
    def limited(self) -> bool:
        """Whether the rows compete for a budget, so that the file must be read twice."""
        return self.targeting is not None and math.isfinite(self.targeting[1].limit)

    def score(
        self,
        table: pd.DataFrame,
        cutoff: Cutoff = NO_LIMIT,
        start: int = 0,
        cells: pd.DataFrame | None = None,
    ) -> tuple[pd.DataFrame, Scored]:
        """The table with its id first, then each arm's effect. `start` counts the rows before it, and
        `cells` are written in its place.
        """
        design, predictor = self.design, self.predictor
        x = design.encoding(table)
        shared = predictor.encoding == design.encoding
        effects = predictor.on_matrix(x if shared else predictor.encoding(table))
        supported = self.support_model.of_table(design.encoding, table, x)
        added: dict[str, Any] = {
            "status": support_status(design, supported),
            "unseen_labels": unseen_labels(design, table),
        }
        treated: Counter[Any] = Counter()
        cost = 0.0
        if self.targeting:
            policy, prices = self.targeting
            known = effects if policy.predictor and policy.predictor.model is predictor.model else None
            gains = policy.predictions(table, effects=known).gains(prices)
            listing = target_list(policy, gains, choose(gains, prices, cutoff, start=start), table.index)
            added |= choice_columns(listing)
            treated.update(listing["arm"][listing["treat"]].value_counts().to_dict())
            cost = float(listing["cost"].sum())
        unread = Counter(table.attrs.get("reading", {}).get("strays", {}))
        unsupported = int((~supported.all(axis=1)).sum())
        found = Scored(drift_of(design, table), unsupported, treated, cost, strays=unread)
        by_arm = pd.DataFrame(effects, columns=list(design.treated_arms))
        if cells is not None:
            cells.attrs = table.attrs
        return assemble(identified(design, table if cells is None else cells), by_arm, added), found

    def score_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Score a table in memory. Any budget or head count applies to the table as a whole."""
        cutoff = NO_LIMIT
        if self.targeting and self.limited:
            policy, prices = self.targeting
            cutoff = Shortlist.of(policy.predictions(table).gains(prices), prices).cutoff
        return self.score(table, cutoff)[0]

    def batches(self, source: FileLike | Part, options: Mapping[str, Any]) -> Iterator[tuple[Reading, float]]:
        """Batches, and the share read so far. Features follow the study's rules."""
        design = self.design
        studied = design.reading.get("columns", {})
        features = {one.name: one for one in (*design.encoding.features, *self.predictor.encoding.features)}
        kinds = {str(name): getattr(one, "kind", "label") for name, one in features.items()}
        rules = {
            name: studied[name] if studied.get(name, "").startswith(kind) else kind
            for name, kind in kinds.items()
            if name != design.roles.id
        }
        rows = min(max(BATCH_CELLS // max(len(design.encoding.slots), 1), 1_000), MOST_BATCH_ROWS)
        like = {**design.reading, "columns": rules}
        return read_in_parts(source, like=like, rows=rows, **options)


def shortlist_file(
    scorer: Scorer,
    source: FileLike | Part,
    options: Mapping[str, Any],
    start: int = 0,
    track: Tracker | None = None,
) -> Shortlist:
    """The first pass: the rows that could fall within the budget or head count."""
    assert scorer.targeting is not None
    policy, prices = scorer.targeting

    def shortlists() -> Iterator[Shortlist]:
        for reading, done in scorer.batches(source, options):
            gains = policy.predictions(reading.table).gains(prices)
            yield Shortlist.of(gains, prices, start=start + int(reading.table.index[0]))
            if track:
                track(done)

    return merge(shortlists(), prices)


def write_scores(
    scorer: Scorer,
    source: FileLike | Part,
    options: Mapping[str, Any],
    start: int,
    out: Place,
    form: Format,
    cutoff: Cutoff,
    track: Tracker | None = None,
    partitioned: bool = False,
) -> Scored:
    """The second pass, or the only one. `start` counts the rows of earlier files. A `partitioned` output
    lacks the columns that its subfolders name.
    """
    in_path = list(source.keys) if partitioned and isinstance(source, Part) else []
    total: list[Scored] = []
    # Parquet needs each column's type before its first row.
    types = cell_types(source, scorer.design.reading, **options) if form == "parquet" else None

    def scored() -> Iterator[pd.DataFrame]:
        for reading, done in scorer.batches(source, options):
            table, cells = reading.table, one_type_each(reading.cells, types) if types else reading.cells
            table.index = cells.index = table.index + start
            lines, found = scorer.score(table, cutoff, int(table.index[0]), cells.drop(columns=in_path))
            total[:] = [sum(total, found)]
            yield lines
            if track:
                track(done)
        total[0].left_out.update(table.attrs["reading"]["left_out"])

    with replacing(out) as stream:
        notes = write_tables(scored(), stream, form)
    return replace(total[0], notes=notes)


def score_file(
    scorer: Scorer,
    source: FileLike,
    out: Place,
    form: Format,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Scored:
    """Stream a file of any length. `options` are read_table's."""
    refuse_overwriting([out], [source])
    track, cutoff = Tracker(progress), NO_LIMIT
    if scorer.limited:
        cutoff = shortlist_file(scorer, source, options, 0, track.part(0.4, "Sharing out the limit")).cutoff
    scoring = track.part(0.6 if scorer.limited else 1, "Scoring")
    return write_scores(scorer, source, options, 0, out, form, cutoff, scoring)
