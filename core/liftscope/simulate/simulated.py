"""What every simulation returns, and the steps that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit


@dataclass(frozen=True)
class Simulated:
    """A study whose effects are known: `analyze(study.table, **study.roles)` should find `study.effects`."""

    table: pd.DataFrame
    roles: dict[str, Any]
    effects: pd.DataFrame  # a column for each arm but control, on the table's index


def assemble(
    features: pd.DataFrame,
    assigned: np.ndarray,
    means: np.ndarray,
    observed: np.ndarray,
    *,
    randomized: bool,
    arms: Sequence[str] = ("control", "treated"),
    treatment: str = "arm",
    outcome: str = "outcome",
) -> Simulated:
    """`means` is the expected outcome as (rows, arms), control first; `assigned` counts arms from 0."""
    table = features.assign(**{treatment: pd.array(arms, dtype="str").take(assigned), outcome: observed})
    roles = {
        "treatment": treatment,
        "control": arms[0],
        "outcome": outcome,
        "features": list(features.columns),
        "randomized": randomized,
    }
    effects = pd.DataFrame(means[:, 1:] - means[:, :1], columns=list(arms[1:]), index=table.index)
    return Simulated(table, roles, effects)


def numbered(x: np.ndarray) -> pd.DataFrame:
    """The matrix as features named x1, x2..."""
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])], copy=False)


def draw_arms(rng: np.random.Generator, propensities: np.ndarray) -> np.ndarray:
    """One arm for each row of a (rows, arms) array of probabilities."""
    return (rng.random((len(propensities), 1)) > propensities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def draw_labels(rng: np.random.Generator, rows: int, shares: dict[str, float]) -> np.ndarray:
    return rng.choice(list(shares), size=rows, p=list(shares.values()))


def under(assigned: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's value under the arm that it got."""
    return values[np.arange(len(values)), assigned]


def probabilities_averaging(share: float, log_odds: np.ndarray) -> np.ndarray:
    """Shift the log-odds so that their probabilities have this mean."""
    shift = brentq(lambda shift: expit(log_odds + shift).mean() - share, -50, 50, xtol=1e-8)
    return expit(log_odds + shift)


def choose(options: dict[str, Any], name: str) -> Any:
    if name not in options:
        raise ValueError(f"Choose one of {', '.join(options)}, not {name!r}.")
    return options[name]
