"""Covariate balance, before and after inverse-propensity weighting."""

import numpy as np
import pandas as pd

from liftscope.nuisance.aipw import Comparison

CHUNK = 16_384


def balance_table(comparison: Comparison) -> pd.DataFrame:
    """For each encoded column, the standardised mean difference (Rosenbaum and Rubin 1985).

    `before` and `after` weighting, `chance` (the standard error of `after` under random assignment), `title`
    and `column`; the largest difference before weighting comes first.
    """
    study, index = comparison.study, comparison.index
    for_treated = comparison.support.covers == "treated"
    weighted = [comparison.weights(arm, for_treated=for_treated) for arm in (index, 0)]
    weights = np.array([*(study.weights * (study.arm == arm) for arm in (index, 0)), *weighted])
    weights /= weights.sum(axis=1, keepdims=True)
    means, squares = np.zeros((2, len(weights), study.x.shape[1]))
    for start in range(0, len(study.x), CHUNK):
        x, part = study.x[start : start + CHUNK].astype(float), weights[:, start : start + CHUNK]
        means += part @ x
        squares += part @ (x * x)
    pooled_sd = np.sqrt(np.maximum((squares - means**2)[:2].mean(axis=0), 1e-12))
    signed = weights[2] - weights[3]
    by_unit = signed if study.cluster is None else np.bincount(study.cluster, signed)
    slots = study.design.encoding.slots
    table = pd.DataFrame(
        {
            "title": [slot.title for slot in slots],
            "column": [slot.feature.name for slot in slots],
            "before": (means[0] - means[1]) / pooled_sd,
            "after": (means[2] - means[3]) / pooled_sd,
            "chance": max(np.linalg.norm(by_unit), np.linalg.norm(signed)),
        }
    )
    return table.sort_values("before", key=abs, ascending=False, kind="stable", ignore_index=True)
