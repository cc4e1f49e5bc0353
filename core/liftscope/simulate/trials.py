"""A simple study with a parameter for each difficulty, for tests and for measuring validity and speed."""

from collections.abc import Sequence

import numpy as np

from liftscope.simulate.simulated import (
    Simulated,
    assemble,
    choose,
    draw_arms,
    numbered,
    probabilities_averaging,
    under,
)

SHAPES = {
    "none": np.zeros_like,
    "constant": np.ones_like,
    "step": lambda x: 2.0 * (x > 0),
    "linear": lambda x: 1 + x,
}


def trial(
    rows: int,
    *,
    columns: int = 5,
    arms: int | Sequence[str] = 2,
    shares: Sequence[float] | None = None,
    effect: str = "constant",
    size: float | None = None,
    confounding: float = 0.0,
    binary: bool = False,
    base_rate: float = 0.2,
    noise: float = 1.0,
    clusters: int | None = None,
    seed: int = 0,
) -> Simulated:
    """Standard normal features x1, x2, ..., the treatment in `arm` and the outcome in `outcome`.

    - `arms`: their labels, control first, or their number (control and treated; or control, A, B, ...).
    - `effect`: none, constant, step or linear. The k-th treated arm's effect follows xk and averages
      `size` / k. `size` is 1, or for a yes/no outcome half of `base_rate` or of 1 - `base_rate` if less.
    - `confounding`: from 0, randomised, to 1, where about half the rows have a propensity beyond 0.05 or
      0.95. It acts through x1 and x2, which also raise the outcome.
    - `clusters`: how many. Each is assigned whole and shares a shock of half the noise's variance.
      x2 then describes the cluster, and confounding acts through it alone.
    """
    labels = _arm_labels(arms) if isinstance(arms, int) else list(arms)
    weights = np.ones(len(labels)) if shares is None else np.asarray(shares, float)
    if columns < 2 or len(labels) < 2 or len(weights) != len(labels):
        raise ValueError("A trial needs two columns or more, two arms or more, and one share for each arm.")
    if size is None:
        size = min(base_rate, 1 - base_rate) / 2 if binary else 1.0

    rng = np.random.default_rng(seed)
    x = rng.standard_normal((columns, rows))
    cluster = np.arange(rows) if clusters is None else rng.permutation(rows) % clusters
    # The confounder must be constant within a cluster, since clusters are assigned whole.
    confounder = (x[0] + x[1]) / np.sqrt(2) if clusters is None else x[1, :clusters].copy()
    x[1] = x[1, cluster]
    assigned = draw_arms(rng, _propensities(4.5 * confounding * confounder, weights / weights.sum()))[cluster]

    baseline = x[0] + 0.5 * x[1] + 0.5 * np.abs(x[-1])
    shock = 0.0 if clusters is None else rng.normal(0, noise / np.sqrt(2), clusters)[cluster]
    shape = choose(SHAPES, effect)
    gains = np.column_stack(
        [np.zeros(rows), *(size / k * shape(x[(k - 1) % columns]) for k in range(1, len(labels)))]
    )
    if binary:
        # Leave room above the baseline, or the ceiling of 1 would make a constant effect vary.
        room = 1 - max(size, 0)
        untreated = room * probabilities_averaging(base_rate / room, 0.6 * baseline + shock)
        means = (untreated[:, None] + gains).clip(0, 1)
        observed = (rng.random(rows) < under(assigned, means)).astype(int)
    else:
        means = (10 + baseline + shock)[:, None] + gains
        observed = under(assigned, means) + noise * rng.standard_normal(rows)

    study = assemble(numbered(x.T), assigned, means, observed, arms=labels, randomized=confounding == 0)
    if clusters is None:
        return study
    return Simulated(study.table.assign(cluster=cluster), study.roles | {"cluster": "cluster"}, study.effects)


def _arm_labels(arms: int) -> list[str]:
    return ["control", "treated"] if arms == 2 else ["control", *(chr(ord("A") + k) for k in range(arms - 1))]


def _propensities(log_odds: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The last arm has these log-odds against control, shifted so that each arm keeps its share."""
    odds = np.exp(np.outer(log_odds, np.linspace(0, 1, len(shares))))
    scale = shares
    for _ in range(200):
        reached = scale * ((1 / (odds @ scale)) @ odds) / len(odds)
        if np.allclose(reached, shares, rtol=1e-3):
            break
        scale = scale * shares / reached
    return odds * scale / (odds @ scale)[:, None]
