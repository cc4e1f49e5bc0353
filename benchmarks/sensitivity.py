"""The bound on hidden confounding beside DoubleML's, where a twin of the strongest column is hidden."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import liftscope as ls

ROWS = 50_000
STRENGTHS = ((0.15, 0.4), (0.3, 1.0), (0.5, 0.5))  # of each twin, on the treatment and on the outcome


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sensitivity", description=__doc__)
    parser.add_argument("peers", metavar="PYTHON", help="an interpreter that has doubleml")
    command = [parser.parse_args().peers, "-W", "ignore", str(Path(__file__).parent / "peers/sensitivity.py")]
    for on_arm, on_outcome in STRENGTHS:
        x, other, twin, push, noise = np.random.default_rng(0).normal(size=(5, ROWS))
        treated = (on_arm * (x + twin) + push > 0) * 1
        y = on_outcome * (x + twin) + 0.3 * other + treated + noise
        table = pd.DataFrame({"x": x, "other": other, "t": treated, "y": y})
        analysis = ls.analyze(
            table, treatment="t", control=0, outcome="y", features=["x", "other"], method="r"
        )
        found = analysis.result.findings[0]
        assert found.sensitivity is not None
        with tempfile.TemporaryDirectory() as scratch:
            table.to_csv(path := Path(scratch) / "study.csv", index=False)
            value, bound = json.loads(subprocess.check_output([*command, str(path), "x"]))
        print(
            f"Bias {found.average.effect.estimate - 1:.3f}; bound {found.sensitivity.bias:.3f}, DoubleML "
            f"{bound:.3f}; robustness value {found.sensitivity.robustness_value:.3f}, DoubleML {value:.3f}"
        )


if __name__ == "__main__":
    main()
