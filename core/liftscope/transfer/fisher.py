"""The diagonal of a TARNet's Fisher matrix, without a gradient for each row ever being stored.

A row's gradient for a layer's weights is the outer product of the layer's input and the gradient at its
output. Its square is the outer product of their squares, so a sum over rows is one matrix product.
"""

import numpy as np

from liftscope.regressors.network import Weights


class Gradients:
    """Per-row gradients of one network's outputs."""

    def __init__(self, weights: Weights, inputs: np.ndarray) -> None:
        self._weights = [weight[0] for weight in weights]
        first, first_bias, second, second_bias = self._weights[:4]
        hidden, self._first_slope = _elu(inputs @ first + first_bias)
        self.shared, self._second_slope = _elu(hidden @ second + second_bias)
        self._forward = [_squares_and_one(values) for values in (inputs, hidden, self.shared)]

    def squares(self, head: int, row_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Squared gradients of one head's output: summed over rows by each line of `row_weights` for the
        shared layers' parameters, the same for the head's, and summed over parameters for each row.

        Weights that are the squared residuals give the log-likelihood's gradients.
        """
        third, third_bias, last = (weight[head] for weight in self._weights[4:7])
        hidden, slope = _elu(self.shared @ third + third_bias)
        at_third = slope * last.T
        at_second = at_third @ third.T * self._second_slope
        at_first = at_second @ self._weights[2].T * self._first_slope
        backward = (at_first**2, at_second**2, at_third**2, np.ones_like(hidden[:, :1]))
        layers = list(zip((*self._forward, _squares_and_one(hidden)), backward, strict=True))
        lines = row_weights.astype(np.float32)[:, :, None]
        sums = [(forward.T @ (lines * back)).reshape(len(lines), -1) for forward, back in layers]
        norms = sum(forward.sum(axis=1) * back.sum(axis=1) for forward, back in layers)
        return np.hstack(sums[:2]), np.hstack(sums[2:]), np.asarray(norms)


def _elu(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The activation and its slope."""
    slope = np.exp(np.minimum(values, 0))
    return np.maximum(values, 0) + slope - 1, slope


def _squares_and_one(values: np.ndarray) -> np.ndarray:
    """A bias is a weight on an input of one."""
    return np.hstack([values * values, np.ones_like(values[:, :1])])
