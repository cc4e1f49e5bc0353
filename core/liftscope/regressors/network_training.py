"""Training a stack of TARNets in one loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.adam import adam

from liftscope.progress import Tracker
from liftscope.regressors.folds import take_rows
from liftscope.regressors.network import Weights, heads, represent, select
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.sinkhorn import wasserstein

INPUT_PENALTY = 3.0
WEIGHT_PENALTY = 0.2
FEWEST_TO_SPLIT = 10  # networks; with fewer, the loop costs more than the arithmetic


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    inputs: np.ndarray  # (rows, inputs)
    columns: np.ndarray  # the column behind each input; a column's inputs are penalised as a group
    arm: np.ndarray
    y: np.ndarray  # 0 or 1 if binary, else on any scale
    weight: np.ndarray | None = None  # rows are drawn in proportion
    binary: bool
    pools: Sequence[np.ndarray]  # the rows of each network; each pool holds every arm
    centres: np.ndarray  # for each network, its score is centre + scale * output
    scales: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Schedule:
    penalties: np.ndarray  # for each network; see `default_penalty`
    steps: int = 600
    batch: int = 128
    rate: float = 0.01
    alpha: float = 0.0  # the weight of the Wasserstein penalty
    arm_weighting: float = 1.0  # 1 counts the arms equally, 0 counts the rows equally
    anchors: np.ndarray | None = None  # for each network, the L2 penalty on distance from its start
    ties: np.ndarray | None = None  # (arms, arms) T, for a penalty of w'Tw / 2 on each of the heads' weights


def default_penalty(rows: int | np.ndarray) -> np.ndarray:
    return 0.004 * np.sqrt(700 / np.asarray(rows))


def _batches(data: TrainingSet, arms: int, schedule: Schedule, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """(steps, networks, arms, rows) row indices, and each network's arm shares.

    Batches are stratified equally by arm, which has less variance than weighting a random batch.
    """
    random = np.random.default_rng(seed)
    size = max(schedule.batch // arms, 8)
    needed = schedule.steps * size
    drawn = np.empty((schedule.steps, len(data.pools), arms, size), dtype=np.int32)
    counts = np.empty((len(data.pools), arms))
    for network, pool in enumerate(data.pools):
        for arm in range(arms):
            rows = pool[data.arm[pool] == arm]
            if data.weight is None:
                epochs = random.permuted(np.tile(rows, (-(-needed // len(rows)), 1)), axis=1)
            else:
                epochs = random.choice(rows, needed, p=data.weight[rows] / data.weight[rows].sum())
            drawn[:, network, arm] = epochs.ravel()[:needed].reshape(-1, size)
            counts[network, arm] = len(rows)
    return drawn, counts / counts.sum(axis=1, keepdims=True)


def _one_cycle(steps: int, peak: float) -> np.ndarray:
    rising = np.interp(np.arange(steps), [0, 0.2 * steps, steps], [0.1, 1, 2])
    return peak * np.sin(np.pi / 2 * rising) ** 2


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, dtype=np.float32))


def train(start: Weights, data: TrainingSet, schedule: Schedule, seed: int, track: Tracker) -> Weights:
    """Adam on each network's factual loss, with a group lasso on its inputs. Networks are independent."""
    networks, arms = start[4].shape[:2]
    drawn, shares = _batches(data, arms, schedule, seed)
    # Two parts on any number of cores, because rounding depends on a part's size.
    parts = np.array_split(np.arange(networks), 2 if networks >= FEWEST_TO_SPLIT else 1)

    def train_part(part: np.ndarray) -> Weights:
        own = replace(take_rows(data, part, "centres", "scales"), pools=[data.pools[at] for at in part])
        plan, progress = take_rows(schedule, part, "penalties", "anchors"), track.part(1 / len(parts))
        torch.set_num_threads(1)  # see regressors.parallel
        # Weights that the penalty drives to zero would otherwise pass through slow subnormal numbers.
        torch.set_flush_denormal(True)
        try:
            return _train(select(start, part), own, plan, drawn[:, part], shares[part], progress)
        finally:
            torch.set_flush_denormal(False)

    return tuple(map(np.concatenate, zip(*parallel_map(train_part, parts), strict=True)))


def _train(
    start: Weights,
    data: TrainingSet,
    schedule: Schedule,
    drawn: np.ndarray,
    shares: np.ndarray,
    track: Tracker,
) -> Weights:
    networks, arms = start[4].shape[:2]
    shares = shares ** (1 - schedule.arm_weighting)
    row_weights = _tensor(shares / shares.sum(axis=1, keepdims=True) / drawn.shape[-1])[..., None]
    inputs, drawn = torch.from_numpy(data.inputs), np.ascontiguousarray(drawn)
    centres, scales = data.centres[:, None, None], data.scales[:, None, None]
    if data.binary:
        targets, offsets, gains = _tensor(data.y)[drawn], _tensor(centres), _tensor(scales)
        # Standardise the gradient's noise, as taking the root of the squared error does below.
        rates = np.array([np.clip(data.y[pool].mean(), 1e-3, 1 - 1e-3) for pool in data.pools])
        row_weights = row_weights / _tensor(np.sqrt(rates * (1 - rates)))[:, None, None]
    else:
        targets = _tensor((data.y[drawn] - centres) / scales)

    weights = [torch.tensor(weight, requires_grad=True) for weight in start]
    regularise = _Penalties(start, data.columns, schedule)
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    for step, rate in enumerate(_one_cycle(schedule.steps, schedule.rate)):
        batch = inputs.index_select(0, torch.from_numpy(drawn[step]).flatten())
        shared = represent(weights, batch.view(networks, -1, batch.shape[1])).unflatten(1, (arms, -1))
        output = heads(weights, shared)
        if data.binary:
            logits = offsets + gains * output
            losses = binary_cross_entropy_with_logits(logits, targets[step], reduction="none")
            loss = (row_weights * losses).sum()
        else:
            loss = ((row_weights * (output - targets[step]) ** 2).sum(dim=(1, 2)) + 1e-8).sqrt().sum()
        if schedule.alpha:
            # Normalised, or the network could lower the penalty just by shrinking the representation.
            spread = (shared.var(dim=(1, 2)).sum(dim=-1) + 1e-8).sqrt()
            distance = wasserstein(shared[:, 1:], shared[:, :1]).mean(dim=1)
            loss = loss + schedule.alpha * (distance / spread).sum()
        gradients = list(torch.autograd.grad(loss, weights))
        with torch.no_grad():
            regularise(weights, gradients)
            # The functional form spares the optimiser classes' import of the compiler, a second or more.
            adam(
                weights, gradients, means, squares, [], counts, fused=True, amsgrad=False, maximize=False,
                beta1=0.9, beta2=0.99, lr=float(rate), weight_decay=0.0, eps=1e-8,
            )  # fmt: skip
        if step % 20 == 0:
            track(step / schedule.steps)
    track(1)
    return tuple(weight.detach().numpy() for weight in weights)


class _Penalties:
    """Adds the penalties' gradients in closed form, which is faster than autograd."""

    def __init__(self, start: Weights, columns: np.ndarray, schedule: Schedule) -> None:
        self.same_column = _tensor(columns[:, None] == columns)
        self.on_inputs = _tensor(INPUT_PENALTY * schedule.penalties)[:, None]
        self.decays = self._shaped(2 * WEIGHT_PENALTY * schedule.penalties, start)
        self.ties = None if schedule.ties is None else _tensor(schedule.ties)
        self.start = [_tensor(weight) for weight in start]
        self.anchors = None if schedule.anchors is None else self._shaped(2 * schedule.anchors, start)

    @staticmethod
    def _shaped(values: np.ndarray, weights: Weights) -> list[torch.Tensor]:
        return [_tensor(values).view(-1, *[1] * (weight.ndim - 1)) for weight in weights]

    def __call__(self, weights: list[torch.Tensor], gradients: list[torch.Tensor]) -> None:
        norms = (torch.linalg.vector_norm(weights[0], dim=2).square() @ self.same_column + 1e-8).sqrt()
        gradients[0].addcmul_(weights[0], (self.on_inputs / norms)[..., None])
        for layer in (2, 4, 6):
            gradients[layer].addcmul_(weights[layer], self.decays[layer])
        if self.ties is not None:
            for gradient, weight in zip(gradients[4:7], weights[4:7], strict=True):
                gradient += (self.ties @ weight.flatten(2)).view_as(weight)
        if self.anchors is not None:
            for gradient, weight, start, anchor in zip(
                gradients, weights, self.start, self.anchors, strict=True
            ):
                gradient.addcmul_(weight - start, anchor)
