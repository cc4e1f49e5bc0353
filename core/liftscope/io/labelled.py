"""Stata, SPSS and SAS files, with their values' labels."""

import pandas as pd
import pyarrow as pa

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.grid import column_names
from liftscope.io.source import Source

READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "sas transport": "read_xport"}


def read_labelled(source: Source) -> pa.Table:
    """Values that the file declares missing are blank."""
    import pyreadstat

    read = getattr(pyreadstat, READERS[source.kind])
    try:
        source.stream.seek(0)
        about = read(source.stream, metadataonly=True)[1]
        limits.check_shape(source.name, about.number_rows or 0, about.number_columns)
        source.stream.seek(0)
        table, about = read(source.stream, dates_as_pandas_datetime=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"'{source.name}' is damaged or was cut short, so it cannot be read. Export or download it again."
        ) from error
    columns = [_with_labels(one, about.variable_value_labels.get(name, {})) for name, one in table.items()]
    return pa.table(columns, names=column_names(list(table.columns)))


def _with_labels(column: pd.Series, labels: dict[object, str]) -> pa.Array:
    """A scale that names only some of its points, such as its ends, stays numbers."""
    if labels and column.dropna().isin(list(labels)).all():
        column = column.map(labels).astype("str")
    elif (
        column.dtype == "float64"
        and not column.hasnans
        and (column.abs().lt(2**53) & (column % 1 == 0)).all()
    ):
        column = column.astype("int64")  # these formats hold every number as a float
    return pa.array(column, from_pandas=True)
