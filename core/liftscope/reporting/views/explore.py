"""Views of the rows that a user asks for on a page: by a column, a group, one person."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from liftscope.inference.groups import group_effects
from liftscope.policy.drivers import explain
from liftscope.policy.grid import effect_grid, grid_bands
from liftscope.reporting.effect_charts import along_chart
from liftscope.reporting.effect_sentences import group_sentence, person_sentence
from liftscope.reporting.segments import explanation_sentence
from liftscope.reporting.segments_charts import explanation_chart, grid_chart
from liftscope.reporting.subject import quoted
from liftscope.reporting.views.segments import measured_on
from liftscope.reporting.views.view import Block, chart
from liftscope.spec import Label
from liftscope.study.bands import bands
from liftscope.study.ids import identified
from liftscope.study.sampling import table_of

if TYPE_CHECKING:
    from liftscope.analysis import Analysis

MOST_BANDS = 8


class Explorer:
    """For one arm. With `borrowed`, groups are of the rows that the segments are measured on."""

    def __init__(self, analysis: "Analysis", index: int, *, borrowed: bool = False) -> None:
        self.analysis, self.smallest = analysis, analysis.spec.smallest
        result = measured_on(analysis) if borrowed else analysis.result
        self.design, self.found = result.design, result.findings[index - 1]
        self.rows = result.with_rows("A closer look")
        self.comparison = self.rows.comparisons[index - 1]
        self.bands = lru_cache(8)(lambda column: bands(self.rows.study.column(column), MOST_BANDS))

    @property
    def columns(self) -> list[Label]:
        """The features, then the table's other columns."""
        roles, split = self.design.roles, self.analysis.spec.table.split or {}
        apart = (roles.treatment, roles.outcome, roles.id, split.get("column"))
        return [
            name for name in dict.fromkeys([*roles.features, *self.rows.study.table]) if name not in apart
        ]

    def along(self, column: Label) -> Iterator[Block]:
        (codes, names), effects = self.bands(column), self.rows.effects[:, self.found.index - 1]
        groups = group_effects(
            self.comparison, codes, len(names), effects, simultaneous=True, smallest=self.smallest
        )
        yield from self._caveats([column])
        yield chart(along_chart, self.design, self.found, column, groups.assign(group=names))

    def grid(self, down: Label, across: Label) -> Iterator[Block]:
        sides = (grid_bands(self.comparison, self.rows.study.column(name)) for name in (down, across))
        cells = effect_grid(self.comparison, *sides, smallest=self.smallest)
        yield from self._caveats([down, across])
        yield from self._doubt("gaps between cells may be chance")
        yield chart(grid_chart, self.design, self.found.arm, down, across, cells)

    def group(self, chosen: Mapping[Label, Sequence[str]]) -> Iterator[Block]:
        """`chosen` has the names of some bands of each column."""
        inside = np.ones(len(self.rows.effects), dtype=bool)
        for column, picked in chosen.items():
            codes, names = self.bands(column)
            inside &= np.isin(names, picked)[codes]
        measured = group_effects(self.comparison, inside.astype(np.int8), 2, smallest=self.smallest).iloc[1]
        yield from self._caveats(list(chosen))
        yield Block("answer", group_sentence(self.design, measured, smallest=self.smallest))
        caveat = "The interval holds for a group chosen beforehand. Of many, one will stand out by chance."
        yield Block("caption", caveat)

    @cached_property
    def ids(self) -> pd.Series:
        """Each studied row's id as text, or its number as the exports give it."""
        study = self.rows.study
        return identified(self.design, study.table).iloc[study.kept, 0].astype(str)

    def person(self, name: str, *, reasons: bool) -> Iterator[Block]:
        """With `reasons`, what each column adds to the prediction."""
        design, found = self.design, self.found
        matches = np.flatnonzero(self.ids == (name.strip() or self.ids.iloc[0]))
        if not len(matches):
            yield Block("note", "No studied row matches. Rows without an arm or an outcome were left out.")
            return
        if len(matches) > 1:
            yield Block("caption", f"{len(matches):,} rows match. This is the first.")
        row = int(matches[0])
        if reasons:
            person = explain(self.analysis.result, row, found.index)
            yield Block("text", explanation_sentence(design, person))
            yield from self._doubt("these moves may be only noise")
            yield chart(explanation_chart, design, found.arm, person)
            return
        if self.comparison.supported[row]:
            effect = float(self.rows.effects[row, found.index - 1])
            yield Block("text", person_sentence(design, found, effect, smallest=self.smallest))
        else:
            yield Block("warning", "Unsupported. The study has nobody like this person to compare with.")
        yield Block("table", table_of(self.rows.study, matches[:1])[list(design.roles.features)])

    def _doubt(self, so: str) -> Iterator[Block]:
        if not self.found.heterogeneity.varies:
            yield Block("caption", f"There is no evidence that the effect varies, so {so}.")

    def _caveats(self, columns: Sequence[Label]) -> Iterator[Block]:
        for column in columns:
            if column not in self.design.roles.features:
                yield Block(
                    "warning",
                    f"{quoted(column)} is not among the columns known before treatment. If the treatment "
                    "could have changed it, these groups mislead.",
                )
        if self.found.heterogeneity.varies:
            yield Block(
                "caption",
                "These figures use every row. A segment of the same people has another figure, because it is "
                "measured only on the rows that had no part in finding its rule.",
            )
