"""The share of each arm that has not yet had the event, day by day."""

import numpy as np
import pandas as pd

from liftscope.nuisance.aipw import Comparison, aipw_scores, scores_of

STEPS = 24


def remaining(comparison: Comparison) -> pd.DataFrame:
    """For each `day`: the `treated` and `control` shares, and the effect on the event by then.

    Each is an AIPW estimate of P(T(a) >= day) in the headline's population, with the outcome model scaled to
    the events so far. The last line is the headline.
    """
    study, on_treated = comparison.study, comparison.support.covers == "treated"
    assert study.event_days is not None and study.design.timeline and study.design.timeline.days
    arms = comparison.index, 0
    weights = [comparison.weights(arm, for_treated=on_treated) for arm in arms]
    population, lines = weights[0] if on_treated else comparison.population, []
    for day in np.unique(np.linspace(0, study.design.timeline.days, STEPS + 1).round().astype(int)):
        y = study.y * (study.event_days < day)
        treated, control = (
            aipw_scores(y, comparison.outcomes[:, arm] * (own @ y) / (own @ study.y or 1), own, population)
            for arm, own in zip(arms, weights, strict=True)
        )
        effect = scores_of(study, treated - control, population, weights[0] - weights[1]).mean()
        shares = np.clip(1 - np.sum([treated, control], axis=1) / population.sum(), 0, 1)
        lines.append({"day": day, "treated": shares[0], "control": shares[1], **vars(effect)})
    return pd.DataFrame(lines)
