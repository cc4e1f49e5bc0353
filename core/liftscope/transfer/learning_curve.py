"""Held-out error against the target's sample size, with and without transfer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from liftscope.nuisance.fit import fit_nuisances
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.scores import Scores
from liftscope.progress import Progress, Tracker
from liftscope.regressors.folds import take_rows
from liftscope.regressors.models import HeldOut
from liftscope.regressors.parallel import single_threaded_blas
from liftscope.result import Result
from liftscope.transfer.matching import match_target
from liftscope.transfer.stacking import borrow
from liftscope.transfer.summary import Transfer

MOST_ROWS = 5_000
FEWEST_ROWS_AN_ARM = 12
POINTS = 5


def learning_curve(result: Result, transfer: Transfer, progress: Progress | None = None) -> pd.DataFrame:
    """A line for each `size` and `way` (alone or transfer): the root mean squared `error` of the predicted
    outcome, with `low` and `high`. Every size is tested on all of the rows, each held out by its fold.
    """
    rows, seed = result.with_rows("The learning curve"), result.settings.seed
    study, folds, lines = rows.study, rows.folds, []
    largest = min(len(study.y), MOST_ROWS)
    sizes = [largest // 2**step for step in range(POINTS)][::-1]
    sizes = [size for size in sizes if size >= FEWEST_ROWS_AN_ARM * len(study.design.arms)] or [largest]
    order, track = _stratified_order(study.arm, folds.of_row, seed), Tracker(progress)
    with single_threaded_blas():
        match = match_target(transfer.sources, study).only(result.settings.source)
        held_out = HeldOut(match.x, folds)
        for size in sizes:
            # Every fold keeps a row of each arm.
            chosen = np.sort(order[: max(size, folds.count * len(study.design.arms))])
            part = take_rows(study, chosen, "kept", "x", "arm", "y", "cluster")
            nuisances = fit_nuisances(part, folds[chosen], seed, Tracker(), use_shares=True)
            nuisances = replace(nuisances, propensities=rows.propensities[chosen])
            task = replace(nuisances.task, track=track.part(1 / len(sizes), f"Learning from {size:,} rows"))
            found = borrow(task, nuisances, transfer.sources, match[chosen], result.settings.alpha)
            for way, fit in (("alone", found.alone), ("transfer", found.by(result.settings.recipe))):
                losses = (study.y - factual(held_out(fit.outcomes), study.arm)) ** 2
                loss = Scores.of(losses, study.cluster).mean()
                lines.append((len(chosen), way, *np.sqrt([loss.estimate, max(loss.low, 0), loss.high])))
    return pd.DataFrame(lines, columns=["size", "way", "error", "low", "high"])


def _stratified_order(arm: np.ndarray, fold: np.ndarray, seed: int) -> np.ndarray:
    """A random order of the rows whose every prefix is stratified by arm and fold."""
    shuffled = np.random.default_rng(seed).permutation(len(arm))
    cells = pd.Series(shuffled).groupby([arm[shuffled], fold[shuffled]])
    return shuffled[np.argsort((cells.cumcount() / cells.transform("size")).to_numpy(), kind="stable")]
