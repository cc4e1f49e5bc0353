"""Fit peers to one study: `python estimators.py STUDY.npz METHOD...` prints a line of JSON for each.

Every estimator returns the effects of the test rows as (rows, arms but control).
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from causalml.inference.meta import BaseTRegressor, BaseXRegressor
from econml.dml import CausalForestDML, LinearDML, NonParamDML
from econml.dr import DRLearner
from econml.metalearners import SLearner, TLearner, XLearner
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from stochtree import BCFModel
from xgboost import XGBClassifier, XGBRegressor

GRID = {"max_depth": [2, 4], "n_estimators": [30, 100, 300]}
FOLDS = KFold(3, shuffle=True, random_state=0)


@dataclass(frozen=True)
class Study:
    x: np.ndarray
    arm: np.ndarray  # 0 is control
    y: np.ndarray
    test: np.ndarray
    randomized: bool

    @property
    def treated_arms(self) -> range:
        return range(1, self.arm.max() + 1)


def boosting() -> Any:
    return GradientBoostingRegressor(random_state=0)


def searched() -> Any:
    return GridSearchCV(
        XGBRegressor(learning_rate=0.1, n_jobs=1), GRID, cv=FOLDS, scoring="neg_mean_squared_error"
    )


def propensity(study: Study) -> Any:
    """Like Liftscope, a peer is told when the study was randomised."""
    if study.randomized:
        return DummyClassifier()
    return GridSearchCV(XGBClassifier(learning_rate=0.1, n_jobs=1), GRID, cv=FOLDS, scoring="neg_log_loss")


def econml(model: Any, study: Study) -> np.ndarray:
    model.fit(study.y, study.arm, X=study.x)
    return np.column_stack([model.effect(study.test, T0=0, T1=arm) for arm in study.treated_arms])


def s_learner(base: Callable[[], Any], study: Study) -> np.ndarray:
    return econml(SLearner(overall_model=base()), study)


def t_learner(base: Callable[[], Any], study: Study) -> np.ndarray:
    return econml(TLearner(models=base()), study)


def x_learner(base: Callable[[], Any], study: Study) -> np.ndarray:
    weights = DummyClassifier() if study.randomized else make_pipeline(StandardScaler(), LogisticRegression())
    return econml(XLearner(models=base(), propensity_model=weights), study)


def dml(estimator: Any, study: Study, **options: Any) -> np.ndarray:
    nuisances = {"model_y": searched(), "model_t": propensity(study)}
    return econml(estimator(**nuisances, discrete_treatment=True, random_state=0, **options), study)


def r_learner(study: Study) -> np.ndarray:
    """NonParamDML takes two arms, so each arm is fitted against control."""
    columns = []
    for arm in study.treated_arms:
        rows = np.isin(study.arm, [0, arm])
        pair = replace(study, x=study.x[rows], arm=np.sign(study.arm[rows]), y=study.y[rows])
        columns.append(dml(NonParamDML, pair, model_final=searched()))
    return np.hstack(columns)


def dr_learner(study: Study) -> np.ndarray:
    model = DRLearner(
        model_propensity=propensity(study),
        model_regression=searched(),
        model_final=searched(),
        min_propensity=0.05,
        random_state=0,
    )
    return econml(model, study)


def causalml(estimator: Any, study: Study) -> np.ndarray:
    def known(rows: int) -> dict[int, np.ndarray] | None:
        counts = np.bincount(study.arm)
        shares = counts / (counts + counts[0])
        return {arm: np.full(rows, shares[arm]) for arm in study.treated_arms} if study.randomized else None

    model = estimator(learner=XGBRegressor(n_jobs=1), control_name=0)
    model.fit(X=study.x, treatment=study.arm, y=study.y, p=known(len(study.x)))
    return model.predict(study.test, p=known(len(study.test)))


def bayesian_causal_forest(study: Study) -> np.ndarray:
    model = BCFModel()
    treated = study.arm.astype(float)
    settings = {"random_seed": 0, "num_threads": 1}
    model.sample(
        X_train=study.x, Z_train=treated, y_train=study.y, num_gfr=10, num_mcmc=200, general_params=settings
    )
    return model.predict(study.test, np.ones(len(study.test)), type="mean", terms="cate").reshape(-1, 1)


def lasso() -> Any:
    return make_pipeline(StandardScaler(), LassoCV(cv=FOLDS))


def grf(study: Study) -> np.ndarray:
    """At its defaults. `Rscript`, with grf, must be on the PATH."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in (("train", np.column_stack([study.y, study.arm, study.x])), ("test", study.test)):
            np.savetxt(Path(scratch) / name, table)
        script = Path(__file__).with_name("forest.R")
        subprocess.run(["Rscript", script, scratch, str(bool(study.randomized))], check=True)
        return np.loadtxt(Path(scratch) / "effects", ndmin=2)


ESTIMATORS: dict[str, Callable[[Study], np.ndarray]] = {
    "econml-s-boosting": partial(s_learner, boosting),
    "econml-t-boosting": partial(t_learner, boosting),
    "econml-x-boosting": partial(x_learner, boosting),
    "econml-s": partial(s_learner, searched),
    "econml-t": partial(t_learner, searched),
    "econml-x": partial(x_learner, searched),
    "econml-r": r_learner,
    "econml-dr": dr_learner,
    "econml-linear-dml": partial(dml, LinearDML),
    "econml-causal-forest": partial(dml, CausalForestDML, n_jobs=1),
    "causalml-t": partial(causalml, BaseTRegressor),
    "causalml-x": partial(causalml, BaseXRegressor),
    "stochtree-bcf": bayesian_causal_forest,
    "lasso-t": partial(t_learner, lasso),
    "grf": grf,
}


def main(path: str, *methods: str) -> None:
    study = Study(**np.load(path))
    for method in methods:
        start = sum(os.times()[:4])  # with child processes
        effects = ESTIMATORS[method](study)
        seconds = sum(os.times()[:4]) - start
        print(json.dumps({"method": method, "seconds": seconds, "effects": effects.tolist()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
