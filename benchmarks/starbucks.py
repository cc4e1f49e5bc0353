"""Does the policy learned on Starbucks' promotion test earn money on its separate test file?

    python -m benchmarks.starbucks FOLDER

FOLDER holds training.csv and Test.csv, which Starbucks published through Udacity.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import liftscope as ls
from liftscope.nuisance.scores import Estimate, Scores

COST, VALUE = 0.15, 10.0


def earned(test: pd.DataFrame, chosen: np.ndarray) -> Estimate:
    """From sending to all the chosen rows. It needs no model: the test file was randomised too."""
    sent, bought = (test["Promotion"] == "Yes").to_numpy(), test["purchase"].to_numpy()
    effect = np.where(sent, bought / sent[chosen].mean(), -bought / (1 - sent[chosen].mean()))
    return Scores.of(VALUE * effect - COST, weights=chosen).mean().times(chosen.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn a policy on training.csv and try it on Test.csv.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    training = ls.read_table(arguments.folder / "training.csv")
    test = ls.read_table(arguments.folder / "Test.csv", like=training.attrs["reading"])
    analysis = ls.analyze(
        training,
        treatment="Promotion",
        control="No",
        outcome="purchase",
        features=[f"V{number}" for number in range(1, 8)],
        method=arguments.method,
    )
    chosen = (analysis.target(test, cost=COST, value=VALUE) == "Yes").to_numpy()
    forecast = analysis.plan(cost=COST, value=VALUE, people=len(test)).targeted
    lines = [
        ("Everyone, on the test file", len(test), earned(test, np.ones(len(test), dtype=bool))),
        ("The policy, on the test file", chosen.sum(), earned(test, chosen)),
        ("The policy, as forecast from training", forecast.treated, forecast.profit),
    ]
    print("| Sent to | People | Profit | 95% interval |\n| --- | --- | --- | --- |")
    for name, people, profit in lines:
        print(
            f"| {name} | {people:,.0f} | {profit.estimate:,.0f} | {profit.low:,.0f} to {profit.high:,.0f} |"
        )
    print(f"\n{analysis.segments.to_string(index=False)}")


if __name__ == "__main__":
    main()
