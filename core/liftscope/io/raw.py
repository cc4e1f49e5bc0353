"""Any file as untyped Arrow tables, a batch of rows at a time."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.body import Piece, data_blocks
from liftscope.io.carried import is_opaque
from liftscope.io.delimited import open_delimited
from liftscope.io.grid import LeftOut, column_names
from liftscope.io.labelled import READERS, read_labelled
from liftscope.io.labels import tidy_label
from liftscope.io.source import FileLike, Source, open_source
from liftscope.io.workbook import open_sheet
from liftscope.spec import ReadOptions


@dataclass(frozen=True)
class Raw:
    """`left_out` and `notes` are complete once `pieces` has been read to its end."""

    source: Source
    pieces: Iterator[Piece]
    found: dict[str, object] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()  # columns whose header was blank
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.source.name


@dataclass(frozen=True)
class Part:
    """One of a folder's Parquet files, with the schema of all and the columns that its subfolders name."""

    path: Path
    schema: pa.Schema
    keys: Mapping[str, pa.Scalar]

    def conformed(self, table: pa.Table) -> pa.Table:
        try:
            table = table.select(self.schema.names).cast(self.schema)
        except pa.ArrowInvalid:
            raise InputError(
                f"'{self.path.name}' has values that the other files' types cannot hold. Score it apart."
            ) from None
        for name, value in self.keys.items():
            table = table.append_column(name, pa.repeat(value, len(table)))
        return table


@contextmanager
def open_raw(file: FileLike | Part, options: ReadOptions, *, limited: bool, code_page: str) -> Iterator[Raw]:
    with ExitStack() as stack:
        source = stack.enter_context(
            open_source(file.path if isinstance(file, Part) else file, limited=limited)
        )
        if source.kind == "parquet":
            yield _open_parquet(source, file if isinstance(file, Part) else None, limited=limited)
            return
        if source.kind in READERS:
            table = read_labelled(source)
            yield Raw(source, iter([Piece(table, table, 1.0)]))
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


def _open_parquet(source: Source, part: Part | None, *, limited: bool) -> Raw:
    file = pq.ParquetFile(
        source.stream, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
    )
    conformed = part.conformed if part else lambda table: table
    about, schema = file.metadata, conformed(file.schema_arrow.empty_table()).schema
    limits.check_shape(source.name, about.num_rows if limited else 0, len(schema))
    if limited:
        limits.check_bytes(
            source.name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        )
    stored = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    names = column_names([tidy_label(schema.names[at]) for at in stored])
    nested = [name for name, at in zip(names, stored, strict=True) if is_opaque(schema.types[at])]

    def pieces() -> Iterator[Piece]:
        rows = 0
        for batch in file.iter_batches(use_threads=False):
            batch.validate(full=True)
            rows += len(batch)
            cells = conformed(pa.table(batch)).select(stored).rename_columns(names)
            yield Piece(cells.drop_columns(nested), cells, rows / about.num_rows)

    notes = [f"Column '{name}' holds lists or bytes, so it is only carried along." for name in nested]
    return Raw(source, pieces(), notes=notes)
