"""The base learners of the meta-learners."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from liftscope.errors import InputError
from liftscope.regressors.estimator import check_estimator, fit_estimator, is_linear
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.task import Learner
from liftscope.regressors.trees import fit_boosting, fit_forest


@dataclass(frozen=True)
class Base:
    fit: Learner
    linear: bool = False  # it needs arm-by-feature terms to let an effect vary


BASES = {
    "boosting": Base(fit_boosting),
    "forest": Base(fit_forest),
    "linear": Base(fit_penalised, linear=True),
}


def choose_base(base: Any, *, binary: bool) -> Base:
    if isinstance(base, str) and base in BASES:
        return BASES[base]
    if isinstance(base, type) or not (hasattr(base, "fit") and hasattr(base, "get_params")):
        raise InputError(
            f"Unknown base {base!r}. Choose {', '.join(BASES)}. "
            "A scikit-learn estimator must be passed again each time, in Python."
        )
    check_estimator(base, binary=binary)
    return Base(partial(fit_estimator, base), is_linear(base))
