"""`python timer.py STUDY.npz` prints the wall seconds that peers take to fit every row, and to score it."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from causalml.inference.meta import BaseXRegressor
from econml.metalearners import XLearner
from xgboost import XGBRegressor


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(x: np.ndarray, arm: np.ndarray, y: np.ndarray) -> dict[str, float]:
    econml, causalml = XLearner(models=XGBRegressor()), BaseXRegressor(XGBRegressor(), control_name=0)
    jobs = {
        "Fit: EconML, X-learner": partial(econml.fit, y, arm, X=x),
        "Score: EconML, X-learner": partial(econml.effect, x),
        "Fit: CausalML, X-learner": partial(causalml.fit, X=x, treatment=arm, y=y),
        "Score: CausalML, X-learner": partial(causalml.predict, x),
    }
    return {job: seconds(work) for job, work in jobs.items()}


if __name__ == "__main__":
    print(json.dumps(main(**np.load(sys.argv[1]))))
