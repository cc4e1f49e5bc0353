"""Run methods on a case, and keep each result in a file so that none need run twice."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy.cases import Case
from liftscope import analyze

OURS: dict[str, dict[str, Any]] = {
    **{method: {"method": method} for method in ("auto", "s", "t", "x", "r", "dr", "tarnet")},
    **{f"tarnet-alpha-{alpha}": {"method": "tarnet", "alpha": alpha} for alpha in (0.02, 0.2)},
}
PEERS = {
    "econml-s-boosting": "EconML S, gradient boosting",
    "econml-t-boosting": "EconML T, gradient boosting",
    "econml-x-boosting": "EconML X, gradient boosting",
    "econml-s": "EconML S, tuned",
    "econml-t": "EconML T, tuned",
    "econml-x": "EconML X, tuned",
    "econml-r": "EconML R, tuned",
    "econml-dr": "EconML DR, tuned",
    "econml-linear-dml": "EconML LinearDML",
    "econml-causal-forest": "EconML CausalForestDML",
    "causalml-t": "CausalML T",
    "causalml-x": "CausalML X",
    "stochtree-bcf": "Bayesian causal forest",
    "lasso-t": "Lasso T-learner",
    "grf": "grf causal forest",
}
TOO_SLOW = {
    (peer, family) for peer in ("stochtree-bcf", "grf") for family in ("campaigns", "three-arms", "spend")
}
BENCHMARKS = Path(__file__).parents[1]


def load(folder: Path, case: Case) -> dict[str, dict]:
    """The results kept for this case, by method. Those measured on other data do not count."""
    kept = [json.loads(path.read_text()) for path in (folder / case.family / case.name).glob("*.json")]
    digest = _digest(case)
    return {result["method"]: result for result in kept if result["digest"] == digest}


def run(folder: Path, case: Case, methods: list[str], peers_python: str) -> None:
    folder = folder / case.family / case.name
    folder.mkdir(parents=True, exist_ok=True)
    ours = _run_ours(case, [method for method in methods if method in OURS])
    peers = _run_peers(case, [method for method in methods if method in PEERS], peers_python)
    for runs in (ours, peers):
        for method, error, seconds in runs:
            result = {"method": method, "error": error, "seconds": seconds, "digest": _digest(case)}
            (folder / f"{method}.json").write_text(json.dumps(result))


def _run_ours(case: Case, methods: list[str]) -> Iterator[tuple[str, float, float]]:
    if any(method.startswith(("auto", "tarnet")) for method in methods):
        import torch  # noqa: F401  (imports are not timed, for us or for the peers)
    for method in methods:
        start = time.process_time()
        predicted = analyze(case.train, **case.roles, **OURS[method]).predict(case.test)
        yield method, case.error(predicted), time.process_time() - start


def _run_peers(case: Case, methods: list[str], python: str) -> Iterator[tuple[str, float, float]]:
    if not methods:
        return
    features = pd.concat([case.train[case.roles["features"]], case.test])
    one_hot = pd.get_dummies(features).to_numpy(float)
    arms = pd.Index([case.roles["control"], *case.effects.columns])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "study.npz"
        np.savez(
            path,
            x=one_hot[: len(case.train)],
            arm=arms.get_indexer(case.train[case.roles["treatment"]]),
            y=case.train[case.roles["outcome"]].to_numpy(float),
            test=one_hot[len(case.train) :],
            randomized=case.roles["randomized"],
        )
        command = [python, "-W", "ignore", str(BENCHMARKS / "peers" / "estimators.py"), str(path), *methods]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for answer in map(json.loads, process.stdout or ()):
                yield answer["method"], case.error(np.array(answer["effects"])), answer["seconds"]
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)


def _digest(case: Case) -> int:
    return int(pd.util.hash_pandas_object(case.train).sum() ^ pd.util.hash_pandas_object(case.effects).sum())
