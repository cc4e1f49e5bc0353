"""Any file as untyped Arrow tables, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from liftscope.io import limits
from liftscope.io.body import data_blocks
from liftscope.io.delimited import open_delimited
from liftscope.io.grid import LeftOut, column_names
from liftscope.io.labels import tidy_label
from liftscope.io.source import FileLike, Source, open_source
from liftscope.io.workbook import open_sheet
from liftscope.spec import ReadOptions


@dataclass(frozen=True)
class Raw:
    """`left_out` and `notes` are complete once `pieces` has been read to its end."""

    source: Source
    pieces: Iterator[tuple[pa.Table, float]]  # with the share of the file read so far
    found: dict[str, object] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()  # columns whose header was blank
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.source.name


@contextmanager
def open_raw(file: FileLike, options: ReadOptions, *, limited: bool, code_page: str) -> Iterator[Raw]:
    with ExitStack() as stack:
        source = stack.enter_context(open_source(file, limited=limited))
        if source.kind == "parquet":
            yield _open_parquet(source, limited=limited)
            return
        if source.kind == "workbook":
            grid = open_sheet(source, options)
        else:
            grid = stack.enter_context(open_delimited(source, options, limited=limited, code_page=code_page))
        names = column_names(grid.header)
        yield Raw(
            source,
            data_blocks(source.name, grid, names),
            {**grid.found, "header_row": len(grid.top)},
            frozenset(name for name, given in zip(names, grid.header, strict=True) if not given),
            grid.left_out,
            grid.notes,
        )


def _open_parquet(source: Source, *, limited: bool) -> Raw:
    file = pq.ParquetFile(source.stream, pre_buffer=False, buffer_size=1 << 20)
    about, schema = file.metadata, file.schema_arrow
    limits.check_shape(source.name, about.num_rows if limited else 0, len(schema))
    if limited:
        limits.check_bytes(
            source.name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        )
    nested = [
        column.name for column in schema if pa.types.is_nested(column.type) or pa.types.is_binary(column.type)
    ]
    kept = [
        at
        for at, name in enumerate(schema.names)
        if name not in nested and not name.startswith("__index_level_")
    ]
    names = column_names([tidy_label(schema.names[at]) for at in kept])

    def pieces() -> Iterator[tuple[pa.Table, float]]:
        rows = 0
        for batch in file.iter_batches(use_threads=False):
            batch.validate(full=True)
            rows += len(batch)
            yield pa.table([batch.column(at) for at in kept], names=names), rows / about.num_rows

    notes = [f"Column '{name}' holds lists or bytes, and was left out." for name in nested]
    return Raw(source, pieces(), notes=notes)
