"""Support by label: one that was never studied, or whose rows lack an arm beyond chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftscope.io.names import match_column
from liftscope.study.encoding import Category, checksums
from liftscope.study.study import Study

GAP_LEVEL = 0.002  # family-wise rate of false gaps under a constant propensity


@dataclass(frozen=True)
class LabelLimits:
    """For a column that is adjusted for label by label. Labels are held as checksums."""

    name: str
    studied: tuple[int, ...] | None  # for numbers; a category knows its own
    lacking: tuple[tuple[int, ...], ...]  # for each treated arm

    def supported(self, table: pd.DataFrame) -> np.ndarray:
        """(rows, treated arms). A table without the column is not held to it."""
        if (name := match_column(table.columns, self.name)) is None:
            return np.ones((len(table), len(self.lacking)), dtype=bool)
        labels = checksums(table[name])
        known = True if self.studied is None else np.isin(labels, self.studied)
        return np.column_stack([known & ~np.isin(labels, lacking) for lacking in self.lacking])


def count_units(study: Study, rows: np.ndarray) -> int:
    return int(rows.sum()) if study.cluster is None else len(pd.unique(study.cluster[rows]))


def rows_needed(study: Study, arm: int, index: int, groups: int) -> float:
    """The units from which a group without one arm of a pair is beyond chance, among so many groups."""
    share = count_units(study, study.arm == arm) / count_units(study, np.isin(study.arm, (0, index)))
    return float(np.log(GAP_LEVEL / (4 * groups)) / np.log1p(-min(share, 1 - 1e-9)))


def label_limits(study: Study, *, use_shares: bool) -> tuple[LabelLimits, ...]:
    features, found = {one.name: one for one in study.design.encoding.features}, []
    for name, codes in (one for one in study.strata if one.name in features):
        labels = checksums(study.column(name))[np.unique(codes, return_index=True)[1]]
        treated = range(1, len(study.design.arms))
        lacking = tuple(
            () if use_shares else tuple(labels[_lacking(study, codes, at)].tolist()) for at in treated
        )
        found.append(
            LabelLimits(
                name,
                None if isinstance(features[name], Category) else tuple(sorted(labels.tolist())),
                lacking,
            )
        )
    return tuple(found)


def _lacking(study: Study, codes: np.ndarray, index: int) -> np.ndarray:
    labels, units = codes.max() + 1, np.arange(len(codes))
    if study.cluster is not None:
        units = np.flatnonzero(
            ~pd.DataFrame({"label": codes, "unit": study.cluster, "arm": study.arm}).duplicated()
        )
    counts = {arm: np.bincount(codes[units], study.arm[units] == arm, labels) for arm in (0, index)}
    size = counts[0] + counts[index]
    return np.any(
        [(own == 0) & (size >= rows_needed(study, arm, index, labels)) for arm, own in counts.items()], axis=0
    )
