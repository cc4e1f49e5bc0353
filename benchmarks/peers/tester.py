"""EconML's causal forest, fitted on half the rows and tested by DRTester on the other half.

`python tester.py power STUDIES.npz` prints each study's p-value.
`python tester.py defaults|xgboost STUDY.npz` prints the job's seconds with those nuisance models.
"""

import json
import sys
import time
from typing import Any

import numpy as np
from econml.dml import CausalForestDML
from econml.validate import DRTester
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeCV
from xgboost import XGBClassifier, XGBRegressor

TREES = {"n_estimators": 100, "max_depth": 3}


def fit_and_test(
    x: np.ndarray, arm: np.ndarray, y: np.ndarray, nuisances: dict, judges: dict
) -> tuple[Any, Any, Any]:
    fitted, tested = np.array_split(np.random.default_rng(0).permutation(len(y)), 2)
    forest = CausalForestDML(discrete_treatment=True, random_state=0, **nuisances)
    forest.fit(y[fitted], arm[fitted], X=x[fitted])
    forest.const_marginal_effect(x)
    tester = DRTester(cate=forest, **judges)
    tester.fit_nuisance(x[tested], arm[tested], y[tested], x[fitted], arm[fitted], y[fitted])
    return tester, x[tested], x[fitted]


def p_value(x: np.ndarray, arm: np.ndarray, y: np.ndarray) -> float:
    """Of the Qini statistic, one-sided. Ridge and the known shares suit these studies best."""
    nuisances = {"model_y": RidgeCV(), "model_t": DummyClassifier(), "n_jobs": 1}
    judges = {"model_regression": RidgeCV(), "model_propensity": DummyClassifier()}
    tester, *halves = fit_and_test(x, arm, y, nuisances, judges)
    qini = tester.evaluate_uplift(*halves, metric="qini", n_bootstrap=10)
    # EconML halves the two-sided p-value whichever way the statistic points.
    return float(qini.pvals[0] if qini.params[0] > 0 else 1 - qini.pvals[0])


def seconds(study: Any, *, boosted: bool) -> float:
    start = time.perf_counter()
    nuisances = {"model_y": XGBRegressor(**TREES), "model_t": XGBClassifier(**TREES)} if boosted else {}
    judges = {"model_regression": XGBRegressor(**TREES), "model_propensity": XGBClassifier(**TREES)}
    tester, *halves = fit_and_test(study["x"], study["arm"], study["y"], nuisances, judges)
    tester.evaluate_all(*halves)
    return time.perf_counter() - start


if __name__ == "__main__":
    job, arrays = sys.argv[1], dict(np.load(sys.argv[2]))
    if job == "power":
        print(
            json.dumps(
                [p_value(*study) for study in zip(arrays["x"], arrays["arm"], arrays["y"], strict=True)]
            )
        )
    else:
        print(json.dumps(seconds(arrays, boosted=job == "xgboost")))
