"""Users' own scikit-learn estimators in a saved file, by way of skops."""

import io
import re
import warnings
import zipfile
from importlib.metadata import version
from typing import Any

import numpy as np

from liftscope.errors import InputError
from liftscope.io.names import quoted_list

# Beyond what skops trusts by itself. Each holds numbers or settings, and calls nothing that a file names.
TRUSTED = (
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRFClassifier",
    "xgboost.sklearn.XGBRFRegressor",
    "xgboost.sklearn.XGBRegressor",
)
# Where neighbours, support vectors and kernel methods keep the rows that they were fitted on.
_KEEPS_ROWS = re.compile(rb'"(_fit_X|support_vectors_|X_fit_|X_train_|X_|component_indices_)"\s*:')
_VERSION = re.compile(r'"_sklearn_version":\s*\{[^{}]*?"content":\s*"\\"([\w.+]+)')
_OTHER_BASE = "Fit it with boosting, forest or linear as the base"


def dump_estimator(estimator: Any, *, rows: bool) -> bytes:
    """Refuses an estimator that could not be opened again, or would carry rows into a file without them."""
    import skops.io

    name = type(estimator).__name__
    try:
        data = skops.io.dumps(estimator)
        foreign = sorted(set(skops.io.get_untrusted_types(data=data)) - set(TRUSTED))
        if not foreign:
            load_estimator(data)
    except Exception as error:  # an estimator can fail to serialise in any way
        raise InputError(f"An analysis that stands on {name} cannot be saved. {_OTHER_BASE}.") from error
    if foreign:
        raise InputError(
            f"This analysis cannot be saved: opening it would have to run {quoted_list(foreign)}, and a "
            f"saved file never runs code. {_OTHER_BASE}, or with one of scikit-learn's own estimators."
        )
    if not rows and _KEEPS_ROWS.search(zipfile.ZipFile(io.BytesIO(data)).read("schema.json")):
        raise InputError(
            f"This analysis cannot be saved without its rows, because {name} predicts from the rows "
            f"themselves. {_OTHER_BASE}, or save it with them."
        )
    return data


def load_estimator(data: bytes) -> Any:
    import skops.io

    archive = zipfile.ZipFile(io.BytesIO(data))
    # A packed member could unpack to any size, out of sight of the file's own limit.
    if sum(member.file_size for member in archive.infolist()) > len(data):
        raise ValueError("A packed estimator.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of another version, and of the trial row
            estimator = skops.io.loads(data, trusted=list(TRUSTED))
            # Another version's estimator may load and yet lack what predicting needs.
            if columns := getattr(estimator, "n_features_in_", 0):
                estimator.predict(np.zeros((1, columns), dtype=np.float32))
    except Exception as error:  # an estimator can fail in any way
        saved = _VERSION.search(archive.read("schema.json").decode())
        if saved is None or saved[1] == version("scikit-learn"):
            raise
        raise InputError(
            f"This analysis stands on an estimator of scikit-learn {saved[1]}, which version "
            f"{version('scikit-learn')} cannot run. Install scikit-learn {saved[1]} to open it."
        ) from error
    return estimator
