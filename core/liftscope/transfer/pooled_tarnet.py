"""The obvious rival to transfer: one TARNet on every row of every study."""

import numpy as np

from liftscope.regressors.links import to_mean, to_score
from liftscope.regressors.network import initial_weights, scores, select
from liftscope.regressors.network_training import Schedule, TrainingSet, default_penalty, train
from liftscope.regressors.task import Task
from liftscope.study.study import Study
from liftscope.transfer.cita import level_shifts
from liftscope.transfer.matching import Match
from liftscope.transfer.sources import Sources

STEPS = 400
MOST_ROWS = 300_000


def pooled_outcomes(task: Task, study: Study, sources: Sources, match: Match) -> np.ndarray:
    """(rows, arms) held-out outcomes for the target. Arms are as labelled; quantities are levelled first."""
    rows, network, folds, arm = sources.rows, sources.network, task.folds, study.arm
    assert rows is not None
    lent_arm = sources.arms_of_rows(study.design.arms)
    # Each side is thinned alike, so that the target keeps its share.
    share = min(MOST_ROWS / (np.sum(lent_arm >= 0) + len(arm)), 1)
    random = np.random.default_rng(task.seed)
    lent = np.flatnonzero((lent_arm >= 0) & (random.random(len(lent_arm)) < share))
    own = random.random(len(arm)) < share
    inputs = match.feed(match.x)
    levels = rows.study_means[lent]
    lent_inputs = network.inputs(network.encoding(rows.features.iloc[lent])) * match.feed.heard
    lesson = TrainingSet(
        inputs=np.vstack([inputs, lent_inputs]),
        columns=network.inputs.columns,
        arm=np.concatenate([arm, lent_arm[lent]]),
        y=np.concatenate([task.y, rows.y[lent] + (0 if task.binary else task.y.mean() - levels)]),
        binary=task.binary,
        pools=[
            np.concatenate([np.flatnonzero(own & (folds.of_row != fold)), len(arm) + np.arange(len(lent))])
            for fold in range(folds.count)
        ],
        centres=np.full(folds.count, to_score(np.asarray(task.y.mean()), task.link)),
        scales=np.full(folds.count, network.scale),
    )
    schedule = Schedule(penalties=np.full(folds.count, default_penalty(len(lent) + own.sum())), steps=STEPS)
    start = initial_weights(folds.count, inputs.shape[1], len(study.design.arms), task.seed)
    weights = train(start, lesson, schedule, task.seed, task.track)
    outcomes = np.empty((len(arm), len(study.design.arms)))
    for fold in range(folds.count):
        found = network.scale * scores(select(weights, [fold]), inputs)[0].astype(float)
        seen, held = folds.training(fold), folds.held(fold)
        shift = level_shifts(found[seen, arm[seen], None], task.y[seen], task.link)
        outcomes[held] = to_mean(found[held] + shift, task.link)
    return outcomes
