import numpy as np
import pytest
import torch

from liftscope.regressors.network import heads, initial_weights, represent
from liftscope.transfer.fisher import Gradients


@pytest.mark.parametrize("binary", [False, True])
def test_per_row_gradients_match_a_plain_loop(binary):
    random, head = np.random.default_rng(0), 2
    weights = [
        one + random.normal(0, 0.2, one.shape).astype(np.float32) for one in initial_weights(1, 5, 3, 0)
    ]
    inputs, y = random.normal(size=(12, 5)).astype(np.float32), random.integers(2, size=12).astype(float)

    tensors, squares, residuals = [torch.tensor(one, requires_grad=True) for one in weights], [], []
    for row, outcome in zip(torch.from_numpy(inputs), y, strict=True):
        score = heads(tensors, represent(tensors, row[None, None])[:, None].expand(-1, 3, -1, -1))[0, head, 0]
        law = torch.distributions.Bernoulli(logits=score) if binary else torch.distributions.Normal(score, 1)
        found = torch.autograd.grad(law.log_prob(torch.tensor(outcome, dtype=torch.float32)), tensors)
        own = [*(one[0] for one in found[:4]), *(one[0, head] for one in found[4:])]
        squares.append(np.concatenate([one.numpy().ravel() ** 2 for one in own]))
        residuals.append(outcome - law.mean.item())

    shared, own, norms = Gradients(tuple(weights), inputs).squares(head, np.square([residuals]))
    np.testing.assert_allclose(np.hstack([shared, own])[0], np.sum(squares, axis=0), rtol=2e-3, atol=1e-6)
    np.testing.assert_allclose(norms * np.square(residuals), np.sum(squares, axis=1), rtol=1e-3)
