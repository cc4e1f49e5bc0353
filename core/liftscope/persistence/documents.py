"""The library's objects to the schema's, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import pandas as pd
import pyarrow as pa

from liftscope.io.provenance import without_record
from liftscope.persistence.schema import PERSONAL, SHARED, UNIONS, class_name, keys_of
from liftscope.persistence.values import Packer, Unpacker


class Writer:
    def __init__(self, values: Packer, *, rows: bool) -> None:
        self.shared: list[Any] = []
        self.holds_rows = False
        self._values, self._rows = values, rows
        self._places: dict[int, int] = {}

    def write(self, value: Any, shape: str) -> Any:
        if value is None or not shape:
            return self._values.pack(value)
        if isinstance(value, list | tuple):
            return [self.write(item, shape) for item in value]
        if isinstance(value, dict):
            return {"dict": [[key, self.write(item, shape)] for key, item in value.items()]}
        if shape in PERSONAL:
            self.holds_rows = self._rows
            return self._object(value, shape) if self._rows else None
        if shape not in SHARED:
            return self._object(value, shape)
        if id(value) not in self._places:
            self.shared.append(self._object(value, shape))
            self._places[id(value)] = len(self.shared) - 1
        return self._places[id(value)]

    def _object(self, value: Any, shape: str) -> dict[str, Any]:
        tag = {}
        if shape in UNIONS:
            home = f"{type(value).__module__}.{type(value).__name__}"
            shape = tag["type"] = {class_name(member): member for member in UNIONS[shape]}[home]
        if shape == "study":
            self._values.size += value.x.nbytes
            value = replace(value, table=storable(value.table))
        return tag | {key: self.write(getattr(value, name), held) for key, name, held in keys_of(shape)}


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """Columns without a role can hold any object; those become text."""
    table = without_record(table)
    for place, kind in enumerate(table.dtypes):
        arrow = getattr(kind, "pyarrow_dtype", pa.null())
        nested = pa.types.is_nested(arrow) or pa.types.is_dictionary(arrow)
        if (
            nested
            or pd.api.types.is_object_dtype(kind)
            or isinstance(kind, pd.SparseDtype)
            or kind.kind == "c"
        ):
            cells = table.iloc[:, place].astype(object)
            text = cells.map(lambda cell: str(cell).encode(errors="replace").decode(), na_action="ignore")
            table.isetitem(place, text.astype("str"))
    return table


class Reader:
    def __init__(self, values: Unpacker, shared: Sequence[Any]) -> None:
        self._values, self._shared = values, shared
        self._made: dict[int, Any] = {}

    def read(self, value: Any, shape: str) -> Any:
        if value is None or not shape:
            return self._values.unpack(value)
        if isinstance(value, list):
            return tuple(self.read(item, shape) for item in value)
        if shape in SHARED:
            if value not in self._made:
                self._made[value] = self._object(self._shared[value], shape)
            return self._made[value]
        if "dict" in value:
            return {key: self.read(item, shape) for key, item in value["dict"]}
        return self._object(value, shape)

    def _object(self, value: Mapping[str, Any], shape: str) -> Any:
        if shape in UNIONS:
            shape = UNIONS[shape][UNIONS[shape].index(value["type"])]
        found = {name: self.read(value[key], held) for key, name, held in keys_of(shape)}
        if shape == "study":
            # The encoded matrix is often many times the size of its table, so it is made again.
            table, kept, encoding = found["table"], found["kept"], found["design"].encoding
            self._values.spend(4 * len(kept) * len(encoding.slots))
            found["x"] = encoding(table if len(kept) == len(table) else table.iloc[kept])
        kind = resolve_name(class_name(shape))
        return getattr(kind, "model_construct", kind)(**found)  # unvalidated: a name may be a date
