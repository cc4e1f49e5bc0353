"""What a transfer found, beside the target's own result."""

from dataclasses import dataclass

import pandas as pd

from liftscope.transfer.cita import Distance
from liftscope.transfer.gains import Gain, Rival
from liftscope.transfer.harmonize import Note
from liftscope.transfer.matching import InputMap, affinity_table
from liftscope.transfer.pooled_evidence import PooledEvidence
from liftscope.transfer.sources import Profile, Sources


@dataclass(frozen=True, eq=False, kw_only=True)
class Transfer:
    sources: Sources
    recipe: str
    picked: str | None  # the source that the user chose
    size: int  # the target's rows on which the distances were measured
    input_map: InputMap
    profile: Profile  # of the target
    distances: dict[str, Distance]  # from each usable source to the target
    shares: pd.DataFrame  # of the effects, for each source: `untouched` and `fine_tuned`
    gains: dict[Rival, Gain]  # "pooled" needs the sources' rows
    agreement: pd.DataFrame  # of effects on the target's rows; the last line and column are the target alone
    pooled_evidence: PooledEvidence | None
    no_pooled_evidence: str  # why `pooled_evidence` is None
    notes: tuple[Note, ...]

    @property
    def affinity(self) -> pd.DataFrame:
        return affinity_table(self.sources, self.distances, self.size)

    @property
    def closest(self) -> str:
        return min(self.distances, key=lambda name: self.distances[name].as_used)

    @property
    def own_share(self) -> float:
        """The part of the effects that comes from the target's rows alone."""
        return max(1 - float(self.shares.to_numpy().sum()), 0.0)
