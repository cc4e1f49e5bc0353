"""Generalised linear models on a basis of ramps, fitted from sufficient statistics.

One pass over the rows gives every fold's Gram matrix, so the solvers never see a row.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import enet_path

from liftscope.regressors.folds import best_by_other_folds
from liftscope.regressors.links import Link, slope, to_mean, to_score
from liftscope.regressors.models import Batch, Model, in_chunks
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import Ramps, fit_ramps
from liftscope.regressors.task import Task

CHUNK = 4_096  # rows whose basis stays in the processor's cache
MOST_NEWTON_STEPS = 12
LONGEST_STEP = {"identity": np.inf, "logit": 1.5, "log": 0.5}  # a longer step overshoots
TOLERANCE = {"identity": np.inf, "logit": 0.1, "log": 0.02}
PENALTIES = np.geomspace(1, 2e-3, 20)  # relative to the smallest that zeroes every slope


@dataclass(frozen=True, eq=False)
class Linear:
    ramps: Ramps
    slopes: np.ndarray  # (folds, outputs, ramps)
    intercepts: np.ndarray  # (folds, outputs)
    link: Link
    ceiling: float = np.inf  # caps the linear predictor, so that a log link cannot explode

    def mean(self, score: np.ndarray) -> np.ndarray:
        return to_mean(np.minimum(score, self.ceiling), self.link)

    def predict(self, batch: Batch) -> np.ndarray:
        slopes = self.slopes[batch.fold].T.astype(np.float32)
        score = in_chunks(lambda x: self.ramps(x) @ slopes, batch.x, CHUNK)
        return self.mean(score + self.intercepts[batch.fold])


@dataclass(frozen=True)
class Sums:
    """Weighted sums of products of the basis b and the target z. The leading axes are (folds, outputs)."""

    bb: np.ndarray
    bz: np.ndarray
    zz: np.ndarray
    b: np.ndarray
    z: np.ndarray
    weight: np.ndarray
    rows: np.ndarray

    def about(self, centre: "Sums") -> "Sums":
        """The same sums about the means of `centre`."""
        mean_b, mean_z = centre.means()
        b, z = self.b - self.weight[..., None] * mean_b, self.z - self.weight * mean_z
        bb = self.bb - self.b[..., None] * mean_b[..., None, :] - mean_b[..., None] * b[..., None, :]
        bz = self.bz - self.b * mean_z[..., None] - mean_b * z[..., None]
        return replace(self, bb=bb, bz=bz, zz=self.zz - self.z * mean_z - mean_z * z, b=b, z=z)

    def means(self) -> tuple[np.ndarray, np.ndarray]:
        return self.b / self.weight[..., None], self.z / self.weight


# From centred sums over the training rows and over the held-out rows, the slopes.
Solver = Callable[[Sums, Sums], np.ndarray]


def _sums(task: Task, output: np.ndarray, model: Linear) -> tuple[Sums, Sums]:
    """Training and held-out sums for one IRLS step from `model`; z is the working response."""
    folds, outputs, width = model.slopes.shape
    targets, weights = task.targets, task.weights
    # A floor on the IRLS weight keeps the step finite under complete separation.
    least = task.binary / 2 / len(output)

    def one(cell: tuple[int, int]) -> list[np.ndarray]:
        fold, index = cell
        rows = np.flatnonzero((task.folds.of_row == fold) & (output == index))
        slopes = model.slopes[:, index].T.astype(np.float32)
        totals = [np.zeros(shape) for shape in [(width, width), (folds, width), folds, width, folds, ()]]
        for start in range(0, len(rows), CHUNK):
            at = rows[start : start + CHUNK]
            basis = model.ramps(task.x[at])
            moved = (basis @ slopes).astype(float)
            mean = model.mean(moved + model.intercepts[:, index])
            derivative = slope(mean, model.link)
            # The variance function is the link's own for a binary outcome or a count, otherwise constant.
            score_weight = weights[at, None] * (1 if task.binary or task.counts else derivative)
            # All folds share a row's IRLS weight, and so one Gram matrix. The fixed point is the same.
            by_fold = score_weight * np.maximum(derivative, least)
            curvature = np.maximum(by_fold.max(axis=1, keepdims=True), 1e-30)
            root = np.sqrt(curvature)
            z = moved * root + score_weight * (targets[at] - mean) / root
            basis *= root.astype(np.float32)
            against = np.hstack([z, root]).T.astype(np.float32) @ basis
            bb, bz, b = basis.T @ basis, against[:-1], against[-1]
            parts = [bb, bz, (z**2).sum(0), b, (z * root).sum(0), curvature.sum()]
            for total, part in zip(totals, parts, strict=True):
                total += part
        return [*totals, np.array(len(rows))]

    cells = parallel_map(one, [(fold, index) for fold in range(folds) for index in range(outputs)])
    training, held = [], []
    for place, parts in enumerate(zip(*cells, strict=True)):
        by_cell = np.reshape(parts, (folds, outputs, *parts[0].shape))
        own, everything = by_cell, by_cell.sum(axis=0)
        if place in (1, 2, 4):  # sums with z, which differs from one fold's fit to the next
            own, everything = by_cell[range(folds), :, range(folds)], np.moveaxis(everything, 1, 0)
        training.append(everything - own)
        held.append(own)
    return Sums(*training), Sums(*held)


def fit_linear(
    task: Task, ramps: Ramps, solve: Solver, *, output: np.ndarray | None = None, link: Link | None = None
) -> Linear:
    """Penalised IRLS with damped steps. `output` is the model output that each row observes."""
    output = np.zeros(len(task.y), dtype=np.int8) if output is None else output
    bare = Task(x=task.x[:, :0], y=task.y, folds=task.folds, weight=task.weight)
    means = np.transpose([bare[output == index].means() for index in range(output.max() + 1)])
    if task.binary:
        means = np.clip(means, 0.5 / len(output), 1 - 0.5 / len(output))
    elif task.counts:
        means, link = np.maximum(means, 0.5 / len(output)), "log"
    link = link or task.link
    ceiling = float(np.log(3 * task.y.max())) if link == "log" else np.inf
    model = Linear(ramps, np.zeros((*means.shape, len(ramps))), to_score(means, link), link, ceiling)
    for step in range(MOST_NEWTON_STEPS):
        training, held = _sums(task, output, model)
        centred, (mean_b, mean_z) = training.about(training), training.means()
        change = solve(centred, held.about(training)) - model.slopes
        shift = mean_z - (mean_b * model.slopes).sum(axis=-1)
        moved = np.einsum("fop,fop->fo", change, (centred.bb @ change[..., None])[..., 0])
        step_size = np.sqrt(np.maximum(moved, 0) / training.weight + shift**2)
        damping = 1 / np.maximum(step_size / LONGEST_STEP[link], 1)
        model = replace(
            model,
            slopes=model.slopes + damping[..., None] * change,
            intercepts=model.intercepts + damping * (shift - (mean_b * change).sum(axis=-1)),
        )
        task.track((step + 1) / MOST_NEWTON_STEPS)
        if step_size.mean() < TOLERANCE[link]:
            break
    task.track(1)
    return model


def _elastic_net(training: Sums, held: Sums) -> np.ndarray:
    """Each fold's slopes, at the penalty on the path with the least loss in the other folds."""
    squares = np.diagonal((training.bb + held.bb)[:, 0], axis1=1, axis2=2)
    spread = np.sqrt(np.maximum(squares, 1e-6 * training.weight))
    scale = np.sqrt(np.maximum(training.zz, 1e-300))

    def path(fold: int) -> np.ndarray:
        gram = training.bb[fold, 0] / np.outer(spread[fold], spread[fold])
        moment = training.bz[fold, 0] / spread[fold] / scale[fold]
        # enet_path needs a design matrix: use a square root of the Gram matrix.
        values, vectors = np.linalg.eigh(gram)
        root = np.sqrt(np.maximum(values, 1e-4))
        table, target = root[:, None] * vectors.T, vectors.T @ moment / root
        alphas = PENALTIES * max(np.abs(moment).max(), 1e-12) / len(moment) / 0.95
        known = {"precompute": table.T @ table, "Xy": table.T @ target, "check_input": False}
        slopes = enet_path(table, target, l1_ratio=0.95, alphas=alphas, tol=1e-3, max_iter=50_000, **known)[1]
        return slopes.T * scale[fold] / spread[fold]

    paths = np.array(parallel_map(path, range(len(spread))))
    losses = ((paths @ held.bb[:, 0] - 2 * held.bz) * paths).sum(axis=-1)
    return paths[range(len(paths)), best_by_other_folds(losses)][:, None]


def fit_penalised(task: Task) -> Model:
    """Linear or logistic regression with the elastic-net penalty (Zou and Hastie 2005)."""
    return fit_linear(task, fit_ramps(task.x, 1), _elastic_net)
