"""A folder of Parquet files as the parts of one table."""

import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from liftscope.errors import InputError
from liftscope.io.names import quoted_list
from liftscope.io.raw import Part
from liftscope.io.source import open_source

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def folder_parts(folder: Path) -> list[tuple[Part, int]]:
    """Each file that has rows, in order of name, with its count. Whatever else might hold rows is refused."""
    schemas, sizes = {}, {}
    for file in sorted(folder.rglob("*")):
        names = file.relative_to(folder).parts
        if file.is_symlink() and file.is_dir():
            raise InputError(f"'{file.name}' links to another folder. Copy its files in, or score it apart.")
        if names[0] in ("_delta_log", ".hoodie"):
            raise InputError(f"'{folder}' keeps old versions of its rows too. Export it as plain Parquet.")
        if file.is_dir() or any(name.startswith((".", "_")) and "=" not in name for name in names):
            continue
        if file.suffix.lower() in (".crc", ".md") or file.name.lower().startswith("readme"):
            continue
        with open_source(file, limited=False) as opened:
            if opened.kind != "parquet":
                raise InputError(
                    f"'{file.name}' in '{folder}' is not Parquet. Move it out, or score it apart."
                )
            stored = pq.ParquetFile(opened.stream, coerce_int96_timestamp_unit="us")
            if stored.metadata.num_rows:
                schemas[file], sizes[file] = stored.schema_arrow, stored.metadata.num_rows
    if not sizes:
        raise InputError(f"'{folder}' holds no Parquet file with rows. Name a folder of them, or one file.")
    schema = _common_schema(schemas)
    keys = _partition_keys({file: file.relative_to(folder).parts[:-1] for file in sizes}, schema.names)
    return [(Part(file, schema, keys[file]), size) for file, size in sizes.items()]


def _common_schema(schemas: dict[Path, pa.Schema]) -> pa.Schema:
    """Columns may differ in their order, and in types of which one holds the other."""
    first, common = next(iter(schemas)), None
    for file, schema in schemas.items():
        fields = (one for one in schema if not one.name.startswith("__index_level_"))
        own = pa.schema(
            [
                (one.name, one.type.value_type if pa.types.is_dictionary(one.type) else one.type)
                for one in fields
            ]
        )
        common = own if common is None else common
        differ = f"'{file.name}' and '{first.name}' differ in"
        if odd := sorted(set(own.names) ^ set(common.names)):
            raise InputError(f"{differ} columns: only one has {quoted_list(odd)}. Score them apart.")
        try:
            common = pa.unify_schemas([common, own], promote_options="permissive")
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            odd = [one.name for one in own if one.type != common.field(one.name).type]
            raise InputError(f"{differ} the type of {quoted_list(odd)}. Score them apart.") from None
    return common


def _partition_keys(
    folders: dict[Path, tuple[str, ...]], stored: list[str]
) -> dict[Path, dict[str, pa.Scalar]]:
    """The columns that subfolders such as region=North stand for."""
    found = {
        file: {
            unquote(key): unquote(value) for key, sign, value in (one.partition("=") for one in names) if sign
        }
        for file, names in folders.items()
    }
    columns = {}
    for key in dict.fromkeys(key for own in found.values() for key in own if key not in stored):
        values = [None if (value := own.get(key)) == _NO_VALUE else value for own in found.values()]
        whole = all(re.fullmatch(r"0|-?[1-9]\d{0,8}", value) for value in values if value is not None)
        columns[key] = pa.array(values, pa.string()).cast(pa.int64() if whole else pa.string())
    return {file: {key: one[at] for key, one in columns.items()} for at, file in enumerate(found)}
