"""DoubleML's bounds for a hidden cause, for a table given as CSV. It runs in the peers' interpreter."""

import json
import sys

import doubleml as dml
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

table, column = pd.read_csv(sys.argv[1]), sys.argv[2]
model = dml.DoubleMLIRM(dml.DoubleMLData(table, "y", "t"), LinearRegression(), LogisticRegression()).fit()
gains = model.sensitivity_benchmark([column]).iloc[0]


def bias(outcome: float, arm: float) -> float:
    model.sensitivity_analysis(cf_y=outcome, cf_d=arm, rho=1.0)
    return float(model.sensitivity_params["theta"]["upper"][0] - model.coef[0])


twin = bias(min(gains["cf_y"], 0.999), min(gains["cf_d"], 0.999))
print(json.dumps([float(model.sensitivity_params["rv"][0]), twin]))
