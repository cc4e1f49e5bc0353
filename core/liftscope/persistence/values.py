"""Labels, arrays, tables and fitted trees as JSON, with their bulk in files beside it.

A value is a JSON scalar, a list, or an object whose one key says what it is. Bulky values are `parts`, each
stored once.
"""

import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xgboost as xgb

from liftscope.errors import InputError
from liftscope.persistence.estimators import dump_estimator, load_estimator

FEW_NAMES = 2_000  # stand in the JSON itself, where a table's column names can be read


class Packer:
    """`write(name, data)` stores a file. With `rows=False`, an estimator that keeps its rows is refused."""

    def __init__(self, write: Callable[[str, bytes], None], *, rows: bool) -> None:
        self.parts: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self.size = 0  # that opening will take beyond the files' own bytes
        self._write, self._rows = write, rows
        self._seen: dict[int, tuple[int, object]] = {}  # the object is kept so that its id is not reused
        self._files = 0

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            return [self.pack(item) for item in value]
        if isinstance(value, dict):
            return {"dict": [self.pack([key, item]) for key, item in value.items()]}
        if id(value) not in self._seen:
            self.parts.append(self._part(value))
            self._seen[id(value)] = len(self.parts) - 1, value
        return {"part": self._seen[id(value)][0]}

    def pack_cells(self, cells: pd.DataFrame | None) -> Any:
        """A table of Arrow columns, each of which keeps its type."""
        if cells is None or not cells.shape[1]:
            return None
        stream, table = io.BytesIO(), pa.table({name: pa.array(one) for name, one in cells.items()})
        self.size += table.nbytes
        pq.write_table(table, stream, compression="zstd", use_dictionary=False)
        file = self._store("tables", "parquet", stream.getvalue())
        self.parts.append({"kind": "cells", "file": file, "index": self.pack(cells.index)})
        return {"part": len(self.parts) - 1}

    def _part(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            name = str(len(self.arrays))
            self.arrays[name] = np.asarray(value, order="C")
            return {"kind": "array", "name": name}
        if isinstance(value, pd.DataFrame):
            labels = {"index": self.pack(value.index), "columns": self.pack(value.columns)}
            return {"kind": "table", **self._columns(value), **labels}
        if isinstance(value, pd.Series):
            return {"kind": "series", "table": self.pack(value.to_frame()), "name": self.pack(value.name)}
        if isinstance(value, pd.RangeIndex):
            span = [value.start, value.stop, value.step]
            return {"kind": "range", "span": span, "name": self.pack(value.name)}
        if isinstance(value, pd.Index) and value.dtype == "str" and len(value) <= FEW_NAMES:
            return {"kind": "names", "values": self.pack(value.tolist()), "name": self.pack(value.name)}
        if isinstance(value, pd.Index):
            levels = value.to_frame(index=False, name=range(value.nlevels) if value.nlevels > 1 else 0)
            return {"kind": "index", **self._columns(levels), "names": self.pack(list(value.names))}
        if isinstance(value, xgb.Booster):
            return {"kind": "booster", "file": self._store("boosters", "ubj", bytes(value.save_raw("ubj")))}
        if hasattr(value, "get_params"):
            data = dump_estimator(value, rows=self._rows)
            return {"kind": "estimator", "file": self._store("estimators", "skops", data)}
        if value is pd.NA:
            return {"kind": "blank"}
        if pd.api.types.is_scalar(value):  # a label such as a date or an interval
            return {"kind": "cell", "file": self._parquet(pd.DataFrame({"0": [value]}))}
        raise InputError(f"This analysis cannot be saved: it holds a {type(value).__name__}.")

    def _columns(self, table: pd.DataFrame) -> dict[str, Any]:
        """Parquet would change mixed columns and the types of categories, so those stand beside it."""
        plain, labels = {}, []
        for place, (_, column) in enumerate(table.items()):
            described = None
            if isinstance(column.dtype, pd.CategoricalDtype):
                described = {"categories": self.pack(column.cat.categories), "ordered": column.cat.ordered}
                plain[str(place)] = column.cat.codes.array
            elif column.dtype == object:
                described = {"values": self.pack(column.tolist())}
            else:
                plain[str(place)] = column.array
            labels.append(described)
        return {
            "file": self._parquet(pd.DataFrame(plain, copy=False)) if plain else None,
            "described": labels,
        }

    def _parquet(self, table: pd.DataFrame) -> str:
        stream = io.BytesIO()
        self.size += int(table.memory_usage().sum()) + 4 * table.size
        # Without dictionaries, the file's own metadata bounds what reading it takes.
        table.to_parquet(stream, index=False, compression="zstd", use_dictionary=False)
        return self._store("tables", "parquet", stream.getvalue())

    def _store(self, folder: str, suffix: str, data: bytes) -> str:
        self._files += 1
        self._write(name := f"{folder}/{self._files}.{suffix}", data)
        return name


class Unpacker:
    """`read(name)` gives a file's bytes; `spend(size)` raises once too much has been unpacked."""

    def __init__(
        self, read: Callable[[str], bytes], spend: Callable[[int], None], arrays: dict[str, np.ndarray]
    ) -> None:
        self.parts: list[dict[str, Any]] = []
        self._read, self.spend, self._arrays = read, spend, arrays
        self._made: dict[int, Any] = {}

    def add(self, array: np.ndarray) -> dict[str, int]:
        """A reference to an array that a migration has made."""
        self._arrays[name := f"added {len(self.parts)}"] = array
        self.parts.append({"kind": "array", "name": name})
        return {"part": len(self.parts) - 1}

    def unpack(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(map(self.unpack, value))
            case {"part": place}:
                if place not in self._made:
                    self._made[place] = self._part(self.parts[place])
                return self._made[place]
            case {"dict": pairs}:
                return dict(self.unpack(pairs))
            case {"float": text}:
                return float(text)
            case dict():
                raise ValueError("An unknown kind of value.")
        return value

    def _part(self, part: dict[str, Any]) -> Any:
        match part["kind"]:
            case "array":
                return self._arrays[part["name"]]
            case "table":
                index = self.unpack(part["index"])
                self.spend(len(index))
                columns = {place: one.set_axis(index) for place, one in enumerate(self._columns(part))}
                return pd.DataFrame(columns, index, copy=False).set_axis(self.unpack(part["columns"]), axis=1)
            case "cells":
                return self._parquet(part["file"], types_mapper=pd.ArrowDtype).set_axis(
                    self.unpack(part["index"])
                )
            case "series":
                return self.unpack(part["table"]).iloc[:, 0].rename(self.unpack(part["name"]))
            case "range":
                return pd.RangeIndex(*part["span"], name=self.unpack(part["name"]))
            case "names":
                return pd.Index(
                    list(self.unpack(part["values"])), dtype="str", name=self.unpack(part["name"])
                )
            case "index":
                levels, names = self._columns(part), list(self.unpack(part["names"]))
                if len(levels) > 1:
                    return pd.MultiIndex.from_arrays(levels, names=names)
                return pd.Index(levels[0], dtype=levels[0].dtype).set_names(names)
            case "booster":
                return xgb.Booster({"nthread": 1}, model_file=bytearray(self._read(part["file"])))
            case "estimator":
                return load_estimator(self._read(part["file"]))
            case "blank":
                return pd.NA
            case "cell":
                return self._parquet(part["file"]).iloc[0, 0]
        raise ValueError("An unknown kind of part.")

    def _columns(self, part: dict[str, Any]) -> list[pd.Series]:
        plain = self._parquet(part["file"]) if part["file"] else pd.DataFrame()
        columns = []
        for place, described in enumerate(part["described"]):
            match described:
                case {"values": values}:
                    columns.append(pd.Series(list(self.unpack(values)), dtype=object))
                case {"categories": categories, "ordered": ordered}:
                    codes = plain[str(place)]
                    columns.append(
                        pd.Series(pd.Categorical.from_codes(codes, self.unpack(categories), ordered))
                    )
                case _:
                    columns.append(plain[str(place)])
        return columns

    def _parquet(self, name: str, **options: Any) -> pd.DataFrame:
        file = pq.ParquetFile(pa.BufferReader(self._read(name)))
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                if column.has_dictionary_page:
                    raise ValueError("A table of unknown size.")
                self.spend(max(column.total_uncompressed_size, column.num_values))
        return file.read().to_pandas(**options)
