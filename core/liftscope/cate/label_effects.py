"""A shrunk effect for each label of a column that has many, such as stores (Efron and Morris 1975)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from liftscope.cate.r_learner import residual_task
from liftscope.nuisance.fit import Nuisances
from liftscope.regressors.additive import TRAINING_SHARE
from liftscope.regressors.blend import weighted_sum
from liftscope.regressors.models import Batch, FirstColumns, Model
from liftscope.regressors.task import Task
from liftscope.spec import SMALLEST_GROUP
from liftscope.study.encoding import Codes, Encoding, checksums
from liftscope.study.strata import Strata
from liftscope.study.study import Study

SDS = np.geomspace(0.02, 4, 24)  # of the labels' effects, over the noise's
NULL_ODDS = 3.0  # that they are all the same
LIKELY = 0.8  # the posterior probability that they are not, from which they are used


@dataclass(frozen=True, eq=False)
class LabelTerms:
    column: int  # of the matrix, with each row's label as a number from 1; 0 for one without a term
    terms: np.ndarray  # (folds, labels + 1, treated arms)

    def predict(self, batch: Batch) -> np.ndarray:
        return self.terms[batch.fold, batch.x[:, self.column].astype(int)]


def _noise(
    task: Task, codes: np.ndarray, weights: np.ndarray, within: np.ndarray, centred: np.ndarray
) -> float:
    """For a unit of weight. By cluster, so that the clusters' own differences do not pass for the labels'."""
    unit = np.arange(len(codes)) if task.cluster is None else task.cluster
    units, labels = (len(np.unique(one[weights > 0])) for one in (unit, codes))
    # Within labels, unless each has hardly more than one cluster.
    residuals, freedom = (within, units - labels) if units > 1.5 * labels else (centred, max(units - 1, 1))
    return float(np.sum(np.bincount(unit, weights * residuals) ** 2) / weights.sum() * units / freedom) or 1.0


def _shrunk(task: Task, codes: np.ndarray) -> tuple[np.ndarray, float]:
    """(folds, labels) posterior means under a normal prior of unknown spread, and the chance of any."""
    terms, chances = np.zeros((task.folds.count, codes.max() + 1)), []
    for fold, own in enumerate(terms):
        weights = task.weights * (task.folds.of_row != fold)
        centred = task.y - np.average(task.y, weights=weights)
        sums, sizes = (np.bincount(codes, one, len(own)) for one in (weights * centred, weights))
        noise = _noise(task, codes, weights, centred - (sums / np.maximum(sizes, 1e-300))[codes], centred)
        shrinkage = SDS[:, None] ** 2 / (1 + SDS[:, None] ** 2 * sizes)
        evidence = (shrinkage @ sums**2 / noise - np.log1p(SDS[:, None] ** 2 * sizes).sum(axis=1)) / 2
        posterior = softmax(np.append(evidence, np.log(NULL_ODDS * len(SDS))))[:-1]
        own += posterior @ (SDS[:, None] ** 2 / (TRAINING_SHARE + SDS[:, None] ** 2 * sizes)) * sums
        chances.append(posterior.sum())
    return terms, float(np.mean(chances))


def _fit_terms(nuisances: Nuisances, effects: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
    """(folds, labels, treated arms) terms on top of these held-out effects."""
    arm, found, chance = nuisances.study.arm, [], 0.0
    for index in range(1, arm.max() + 1):
        rows = (arm == 0) | (arm == index)
        task = residual_task(nuisances.task, arm, nuisances.outcomes, nuisances.propensities, index)
        terms, own = _shrunk(replace(task, y=task.y - effects[rows, index - 1]), codes[rows])
        found.append(np.pad(terms, [(0, 0), (0, codes.max() + 1 - terms.shape[1])]))
        chance = max(chance, own)
    return np.stack(found, axis=-1), chance


def varying_strata(nuisances: Nuisances) -> list[Strata]:
    """The features along whose labels the effect likely differs."""
    study = nuisances.study
    names, none = (
        {one.name for one in study.design.encoding.features},
        np.zeros((len(study.y), study.arm.max())),
    )
    return [
        one
        for one in study.strata
        if one.name in names and _fit_terms(nuisances, none, one.codes)[1] > LIKELY
    ]


def without_strata(task: Task, study: Study, strata: list[Strata]) -> Task:
    """Blank in their indicators, which would only add noise beside the labels' own terms."""
    labelled = {one.name for one in study.design.encoding.features if hasattr(one, "levels")}
    if not len(slots := study.design.encoding.slots_of(labelled & {one.name for one in strata})):
        return task
    x = task.x.copy()
    x[:, slots] = 0
    return replace(task, x=x)


def with_label_effects(
    model: Model, nuisances: Nuisances, strata: list[Strata]
) -> tuple[Encoding, Model, np.ndarray]:
    """An encoding with a column for each, the model with the labels' terms, and its held-out effects."""
    study, effects = nuisances.study, nuisances.held_out(model)
    coded, width, folds = list[Codes](), study.x.shape[1], nuisances.task.folds
    tables = []
    for name, codes in strata:
        terms = _fit_terms(nuisances, effects, codes)[0]
        # A saved model holds no term of a group that is too small to be shown.
        shown = np.flatnonzero(np.bincount(codes) >= SMALLEST_GROUP)
        labels = checksums(study.column(name))[np.unique(codes, return_index=True)[1]][shown]
        terms[:, np.bincount(codes) < SMALLEST_GROUP] = 0
        effects = effects + terms[folds.of_row, codes]
        coded.append(Codes(name, tuple(labels.tolist())))
        tables.append(np.pad(terms[:, shown], [(0, 0), (1, 0), (0, 0)]))
    return replace(study.design.encoding, codes=tuple(coded)), plus_label_terms(model, width, tables), effects


def plus_label_terms(model: Model, width: int, tables: Iterable[np.ndarray]) -> Model:
    """For a matrix with a column of codes for each table, after the model's own so many."""
    terms = (LabelTerms(column, one) for column, one in enumerate(tables, width))
    return weighted_sum((1, FirstColumns(model, width)), *((1, one) for one in terms))


def label_terms_of(model: Model) -> list[LabelTerms]:
    return [one for one in getattr(model, "members", ()) if isinstance(one, LabelTerms)]
