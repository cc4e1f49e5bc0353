"""The exported tables: each row's id, effects, status and own columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from liftscope.io.carried import as_given
from liftscope.io.labels import label_key
from liftscope.result import Result
from liftscope.study.ids import identified, unique_name
from liftscope.study.study import NO_ARM, NO_OUTCOME, Design

SUPPORTED, UNSUPPORTED = "supported", "unsupported"
FILTERED = "left out: filtered"


def scored_table(
    result: Result,
    cells: pd.DataFrame | None = None,
    *,
    columns: bool = True,
    whole: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A line for each row of the studied table: its id, each arm's effect, a status and its other `columns`.

    `whole` is the table before it was filtered; its other rows then have lines too. `cells` are that table's.
    """
    rows, design = result.with_rows("The scored table"), result.design
    table, kept, roles = rows.study.table, rows.study.kept, design.roles
    no_arm = table[roles.treatment].isna().to_numpy() & (roles.blank_treatment != "control")
    status = np.where(no_arm, f"left out: {NO_ARM}", f"left out: {NO_OUTCOME}").astype(object)
    for reason, positions in rows.study.excluded.items():
        status[positions] = f"left out: {reason}"
    status[kept] = support_status(design, rows.supported)
    effects = rows.study.on_table(rows.effects, design.treated_arms)
    notes = pd.Series(status, table.index, "str")
    if whole is not None:
        effects, notes = effects.reindex(whole.index), notes.reindex(whole.index, fill_value=FILTERED)
        table = whole[list(table.columns)]
    own = identified(design, as_given(table, cells))
    return assemble(own if columns else own.iloc[:, :1], effects, {"status": notes})


def target_table(design: Design, table: pd.DataFrame, listing: pd.DataFrame) -> pd.DataFrame:
    """The rows of `table`, each with its line of `target_list` after its id."""
    own = identified(design, table)
    status = np.where(listing["supported"], SUPPORTED, UNSUPPORTED)
    return assemble(own, pd.DataFrame(index=own.index), {**choice_columns(listing), "status": status})


def choice_columns(listing: pd.DataFrame) -> dict[str, Any]:
    return {
        "recommended_arm": listing["arm"],
        "treat": listing["treat"],
        "expected_gain": listing["gain"],
        "expected_cost": listing["cost"],
    }


def support_status(design: Design, supported: np.ndarray) -> np.ndarray:
    """Each row's status from a (rows, treated arms) mask. Names the arms if only some lack support."""
    patterns, codes = np.unique(supported @ (1 << np.arange(supported.shape[1])), return_inverse=True)

    def words(pattern: int) -> str:
        lacking = [str(arm) for at, arm in enumerate(design.treated_arms) if not pattern >> at & 1]
        if len(lacking) == supported.shape[1]:
            return UNSUPPORTED
        return f"{UNSUPPORTED} for {'; '.join(lacking)}" if lacking else SUPPORTED

    return np.array(list(map(words, patterns.tolist())), dtype=object)[codes]


def assemble(own: pd.DataFrame, effects: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """The id, the effects, what is added, then the table's other columns.

    Colliding names get a number. Arms have first claim, then the table's columns, then `added`.
    """
    taken: set[str] = set()
    arms = {unique_name(arm, taken): values for arm, values in effects.items()}
    # Names that do not collide go first, so that a renamed column cannot take one of them.
    order = sorted(own.columns, key=lambda name: label_key(name) in taken)
    titles = {name: unique_name(name, taken) for name in order}
    ours = {unique_name(name, taken): values for name, values in added.items()}
    first, *rest = ((titles[name], values) for name, values in own.items())
    columns = dict([first, *arms.items(), *ours.items(), *rest])
    arrays = {name: getattr(one, "array", one) for name, one in columns.items()}
    return pd.DataFrame(arrays, own.index, copy=False)
