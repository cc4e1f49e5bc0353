"""Any scikit-learn estimator as a base learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from liftscope.errors import InputError
from liftscope.regressors.models import Batch, Model
from liftscope.regressors.task import Task
from liftscope.regressors.trees import fit_boosting


@dataclass(frozen=True, eq=False)
class Estimators:
    fitted: tuple[Any, ...]
    binary: bool

    def predict(self, batch: Batch) -> np.ndarray:
        estimator = self.fitted[batch.fold]
        if not len(batch.x):
            return np.empty((0, 1))
        if is_classifier(estimator):
            return estimator.predict_proba(batch.x)[:, 1:].astype(float)
        mean = np.reshape(estimator.predict(batch.x), (-1, 1)).astype(float)
        return np.clip(mean, 0, 1) if self.binary else mean


def is_linear(estimator: Any) -> bool:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return type(last).__module__.startswith("sklearn.linear_model")


def check_estimator(estimator: Any, *, binary: bool) -> None:
    name = type(estimator).__name__
    if is_classifier(estimator) and not binary:
        raise InputError(f"{name} is a classifier, but the outcome is a quantity. Pass a regressor as base.")
    if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
        raise InputError(f"{name} gives classes, not probabilities. Pass an estimator with predict_proba.")


def fit_estimator(estimator: Any, task: Task) -> Model:
    if is_classifier(estimator) and not task.binary:
        # The second stage of X, R and DR is a regression, whatever the outcome.
        return fit_boosting(task)
    fitted = []
    for fold in range(task.folds.count):
        rows = task.folds.training(fold)
        target = task.targets[rows, fold]
        weight = None if task.weight is None else task.weights[rows]
        one = _seeded(estimator, task.seed) if np.ptp(target) else DummyRegressor()
        fitted.append(_fit(one, task.x[rows], target, weight, task.seed))
        task.track((fold + 1) / task.folds.count)
    return Estimators(tuple(fitted), task.binary)


def _seeded(estimator: Any, seed: int) -> Any:
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def _fit(estimator: Any, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, seed: int) -> Any:
    if weight is None:
        return estimator.fit(x, y)
    prefix, last = "", estimator
    if isinstance(estimator, Pipeline):
        prefix, last = f"{estimator.steps[-1][0]}__", estimator[-1]
    if has_fit_parameter(last, "sample_weight"):
        return estimator.fit(x, y, **{f"{prefix}sample_weight": weight})
    drawn = np.random.default_rng(seed).choice(len(y), size=len(y), p=weight / weight.sum())
    return estimator.fit(x[drawn], y[drawn])
