"""A baseline for transfer: one TARNet on the pooled rows of all studies."""

import numpy as np

from liftscope.regressors.links import to_mean, to_score
from liftscope.regressors.network import initial_weights, scores, select
from liftscope.regressors.network_training import Schedule, TrainingSet, default_penalty, train
from liftscope.regressors.task import Task
from liftscope.study.study import Study
from liftscope.transfer.cita import fit_intercepts
from liftscope.transfer.matching import Match
from liftscope.transfer.sources import Sources

STEPS = 400
MOST_ROWS = 300_000


def pooled_outcomes(task: Task, study: Study, sources: Sources, match: Match) -> np.ndarray:
    """(rows, arms) held-out outcomes for the target. Arms are as labelled; a quantity is centred by study."""
    rows, network, folds, arm = sources.rows, sources.network, task.folds, study.arm
    assert rows is not None
    source_arm = sources.arms_of_rows(study.design.arms)
    # Each side is thinned alike, so that the target keeps its share.
    share = min(MOST_ROWS / (np.sum(source_arm >= 0) + len(arm)), 1)
    random = np.random.default_rng(task.seed)
    source_rows = np.flatnonzero((source_arm >= 0) & (random.random(len(source_arm)) < share))
    own = random.random(len(arm)) < share
    inputs = match.input_map(match.x)
    levels = rows.study_means[source_rows]
    source_inputs = network.inputs(network.encoding(rows.features.iloc[source_rows]))
    lent = len(arm) + np.arange(len(source_rows))
    data = TrainingSet(
        inputs=np.vstack([inputs, source_inputs * match.input_map.observed]),
        columns=network.inputs.columns,
        arm=np.concatenate([arm, source_arm[source_rows]]),
        y=np.concatenate([task.y, rows.y[source_rows] + (0 if task.binary else task.y.mean() - levels)]),
        binary=task.binary,
        pools=[np.append(np.flatnonzero(own & (folds.of_row != k)), lent) for k in range(folds.count)],
        centres=np.full(folds.count, to_score(np.asarray(task.y.mean()), task.link)),
        scales=np.full(folds.count, network.scale),
    )
    penalty = default_penalty(len(source_rows) + own.sum())
    schedule = Schedule(penalties=np.full(folds.count, penalty), steps=STEPS)
    start = initial_weights(folds.count, inputs.shape[1], len(study.design.arms), task.seed)
    weights = train(start, data, schedule, task.seed, task.track)
    outcomes = np.empty((len(arm), len(study.design.arms)))
    for fold in range(folds.count):
        found = network.scale * scores(select(weights, [fold]), inputs)[0].astype(float)
        seen, held = folds.training(fold), folds.held(fold)
        shift = fit_intercepts(found[seen, arm[seen], None], task.y[seen], task.link)
        outcomes[held] = to_mean(found[held] + shift, task.link)
    return outcomes
