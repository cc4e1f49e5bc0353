"""The four setups of Nie and Wager, "Quasi-oracle estimation of heterogeneous treatment effects" (2021)."""

import numpy as np
from scipy.special import expit

from liftscope.simulate.simulated import Simulated, assemble, choose, numbered, under

Surfaces = tuple[np.ndarray, np.ndarray | float, np.ndarray | float]  # baseline, propensity, effect


def nie_wager(
    setup: str, rows: int = 2000, *, columns: int = 10, noise: float = 1.0, seed: int = 0
) -> Simulated:
    """A: hard confounding. B: a randomised trial. C: a constant effect. D: unrelated arms."""
    surfaces = choose({"A": _setup_a, "B": _setup_b, "C": _setup_c, "D": _setup_d}, setup)
    rng = np.random.default_rng(seed)
    x = rng.random((rows, columns)) if setup == "A" else rng.standard_normal((rows, columns))
    baseline, propensity, effect = surfaces(*x.T[:5])
    means = np.column_stack([baseline - effect / 2, baseline + effect / 2])
    assigned = (rng.random(rows) < propensity).astype(int)
    observed = under(assigned, means) + noise * rng.standard_normal(rows)
    return assemble(numbered(x), assigned, means, observed, randomized=setup == "B")


def _setup_a(x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray, x5: np.ndarray) -> Surfaces:
    wave = np.sin(np.pi * x1 * x2)
    return wave + 2 * (x3 - 0.5) ** 2 + x4 + x5 / 2, wave.clip(0.1, 0.9), (x1 + x2) / 2


def _setup_b(x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray, x5: np.ndarray) -> Surfaces:
    return np.maximum(x1 + x2, x3).clip(min=0) + (x4 + x5).clip(min=0), 0.5, x1 + np.logaddexp(0, x2)


def _setup_c(x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray, x5: np.ndarray) -> Surfaces:
    return 2 * np.logaddexp(0, x1 + x2 + x3), expit(-x2 - x3), 1.0


def _setup_d(x1: np.ndarray, x2: np.ndarray, x3: np.ndarray, x4: np.ndarray, x5: np.ndarray) -> Surfaces:
    p, q = (x1 + x2 + x3).clip(min=0), (x4 + x5).clip(min=0)
    return (p + q) / 2, 1 / (1 + np.exp(-x1) + np.exp(-x2)), p - q
