"""The obvious rival to transfer: one TARNet on every row of every study."""

import numpy as np

from liftscope.learners.links import to_mean, to_score
from liftscope.learners.task import Task
from liftscope.neural.network import initial_weights, scores, select
from liftscope.neural.training import Lesson, Schedule, train, usual_penalty
from liftscope.transfer.distance import level_shifts
from liftscope.transfer.matching import Match
from liftscope.transfer.sources import Sources
from liftscope.transfer.tables import match_arms, sample_rows

STEPS = 400
MOST_ROWS = 50_000


def pooled_outcomes(
    task: Task, arm: np.ndarray, sources: Sources, match: Match, arms: tuple[object, ...]
) -> np.ndarray:
    """(rows, arms) held-out outcomes for the target. Arms are as labelled; quantities are levelled first."""
    rows, network, folds = sources.rows, sources.network, task.folds
    assert rows is not None
    lent_arm = np.full(len(rows.y), -1)
    for number, source in enumerate(sources.studies.values()):
        for index, place in enumerate(match_arms(source.arms, arms) or ()):
            lent_arm[(rows.study == number) & (rows.arm == place)] = index
    lent = np.flatnonzero(lent_arm >= 0)
    kept = sample_rows(np.zeros(len(lent) + len(arm), dtype=int), MOST_ROWS, task.seed)
    lent = lent[kept[kept < len(lent)]]
    # The target's rows come first, so that they keep their numbers.
    own = np.zeros(len(arm), dtype=bool)
    own[kept[len(lent) :] - np.sum(lent_arm >= 0)] = True
    inputs = match.feed(task.x)
    levels = (np.bincount(rows.study, rows.y) / np.bincount(rows.study))[rows.study[lent]]
    lesson = Lesson(
        inputs=np.vstack(
            [inputs, network.inputs(network.encoding(rows.features.iloc[lent])) * match.feed.heard]
        ),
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
    schedule = Schedule(penalties=np.full(folds.count, usual_penalty(len(kept))), steps=STEPS)
    start = initial_weights(folds.count, inputs.shape[1], len(arms), task.seed)
    weights = train(start, lesson, schedule, task.seed, task.track)
    outcomes = np.empty((len(arm), len(arms)))
    for fold in range(folds.count):
        found = network.scale * scores(select(weights, [fold]), inputs)[0].astype(float)
        seen, held = folds.training(fold), folds.held(fold)
        shift = level_shifts(found[seen, arm[seen], None], task.y[seen], np.ones(len(seen)), task.link)
        outcomes[held] = to_mean(found[held] + shift, task.link)
    return outcomes
