"""Labels and arguments as the plain data that a spec holds."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """As JSON data. A label that JSON lacks, such as a date, becomes its text, which still matches it."""
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if value is not None and pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)


def as_label(value: Any) -> Any:
    if not isinstance(value, Hashable):
        raise ValueError("It must be one name or label")
    return str(value) if isinstance(value, tuple) else plain(value)
