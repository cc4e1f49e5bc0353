"""What a table shows before any feature is chosen: its copies, its cluster, and the columns in doubt."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from liftscope.screening.before_after import unit_roles
from liftscope.screening.clusters import find_cluster
from liftscope.screening.columns import Columns
from liftscope.screening.doubts import Doubt, Strength, find_doubts
from liftscope.screening.later import doubts_from_time
from liftscope.screening.repeats import find_fan_out, find_repeats
from liftscope.spec import Roles
from liftscope.study.panel import read_panel


class Evidence:
    """What a table shows about its columns, given only the treatment, the outcome and how it was assigned."""

    def __init__(self, table: pd.DataFrame, roles: Roles) -> None:
        self.panel = None if roles.time is None else read_panel(table, roles)
        self.columns = Columns(self.panel.units, unit_roles(roles)) if self.panel else Columns(table, roles)
        self.repeats = find_repeats(self.columns)
        self.cluster = find_cluster(self.columns, self.repeats)
        if self.cluster is None and not len(self.repeats):
            self.repeats = find_fan_out(self.columns)
        self.later = doubts_from_time(self.columns)
        self._doubts = find_doubts(self.columns, self.columns.names) | self.later

    def doubts(self, names: Collection[Any]) -> dict[Any, Doubt]:
        return {name: self._doubts[name] for name in names if name in self._doubts}

    def left_out(self, roles: Roles) -> dict[Any, str]:
        """The columns that are not features unless the user insists, each with its reason."""
        columns = self.columns
        reasons = {
            name: doubt.reason
            for name, doubt in self.doubts(columns.names).items()
            if doubt.strength > Strength.POSSIBLE and str(name) not in roles.measured("before")
        }
        reasons |= dict.fromkeys(columns.unreadable, "It can be read in two ways.")
        for name in columns.names:
            if columns.sample[name].nunique(dropna=False) == 1 == columns.table[name].nunique(dropna=False):
                reasons[name] = (
                    f"It is {'the same' if columns.sample[name].count() else 'blank'} in every row."
                )
        reasons |= {
            name: "You said that it was measured afterwards."
            for name in columns.names
            if str(name) in roles.measured("after")
        }
        reasons |= dict.fromkeys(columns.twins(roles.cluster), "It names the same groups as the cluster.")
        reasons |= dict.fromkeys(roles.chance_columns, "It holds the known chances.")
        reasons |= {
            roles.weights: "It holds the weights.",
            roles.time: "It is the period.",
            roles.cluster: "Each of its groups got one arm as a whole, so it is the cluster.",
        }
        reasons[roles.id] = "It is the id."
        return {
            name: why for name, why in reasons.items() if name not in (None, roles.treatment, roles.outcome)
        }
