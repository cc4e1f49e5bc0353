"""The list of whom to treat, and which groups it reaches."""

import numpy as np
import pandas as pd

from liftscope.policy.allocation import Gains, of_arm
from liftscope.policy.policy import Policy
from liftscope.study.bands import bands

GROUPS = 6


def target_list(policy: Policy, gains: Gains, arm: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """For each row: `arm`, `treat`, its expected net `gain` and `cost`, and if any arm is `supported`."""
    return pd.DataFrame(
        {
            "arm": policy.labels(arm, index).array,
            "treat": arm > 0,
            "gain": of_arm(gains.net, arm[:, None])[:, 0],
            "cost": of_arm(gains.cost, arm[:, None])[:, 0],
            "supported": np.isfinite(gains.net).any(axis=1),
        },
        index=index,
    )


def by_gain(listing: pd.DataFrame, rows: np.ndarray, most: int | None = None) -> np.ndarray:
    """These positions in the list, or the `most` best of them: the largest gain first, then in order."""
    loss = -listing["gain"].to_numpy()[rows]
    if most is not None and most < len(rows):
        near = loss <= np.partition(loss, most)[most]
        rows, loss = rows[near], loss[near]
    return rows[np.argsort(loss, kind="stable")[:most]]


def who_is_reached(treat: np.ndarray, column: pd.Series) -> pd.DataFrame:
    """For each `group` of a column: its `people`, how many are `treated`, and their `share`."""
    codes, names = bands(column, GROUPS)
    people, treated = np.bincount(codes, minlength=len(names)), np.bincount(codes, treat, len(names))
    table = pd.DataFrame({"group": names, "people": people, "treated": treated.astype(int)})[people > 0]
    return table.assign(share=table["treated"] / table["people"]).reset_index(drop=True)
