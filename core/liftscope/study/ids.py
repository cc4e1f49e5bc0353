"""Each row under its own id."""

import pandas as pd

from liftscope.io.labels import label_key
from liftscope.io.names import match_column
from liftscope.study.study import Design


def identified(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    """The table with its id first. Without one, that is the row's number in its file, or else its index."""
    table = table.copy(deep=False)
    from_file, table.attrs = bool(design.reading or table.attrs.get("reading")), {}
    name = None if design.roles.id is None else match_column(table.columns, design.roles.id)
    if name is not None:
        return table[[name, *table.columns.drop(name)]]
    index = table.index.to_flat_index()
    numbered = from_file and index.name is None and pd.api.types.is_integer_dtype(index)
    title = unique_name(index.name or "row", set(map(label_key, table.columns)))
    table.insert(0, title, (index + 1 if numbered else index).array)
    return table


def unique_name(name: object, taken: set[str]) -> str:
    """A name that is not in `taken`, to which it is added. Case is ignored, as spreadsheets ignore it."""
    title, number = str(name), 1
    while label_key(title) in taken:
        number += 1
        title = f"{name} ({number})"
    taken.add(label_key(title))
    return title
