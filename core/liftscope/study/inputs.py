"""From a spec's table to a DataFrame."""

import copy
import hashlib
import io
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.grid import column_names
from liftscope.io.provenance import spec_of
from liftscope.io.reading import Reading, read_spec
from liftscope.io.source import FileLike, name_of
from liftscope.spec import Events, File, Join, Stack, TableSpec
from liftscope.study import prepare
from liftscope.study.combine import stack
from liftscope.study.encoding import require_frame
from liftscope.study.events import add_events
from liftscope.study.joining import Joined, joined
from liftscope.study.one_row import one_row_each
from liftscope.study.split import split_table

T = TypeVar("T")


@dataclass(eq=False)
class Inputs:
    """What a spec can only name: files, DataFrames and a user's estimator. Each table is made once."""

    files: dict[str, FileLike | bytes] = field(default_factory=dict)  # by digest, or else by name
    base: Any = None
    made: dict[tuple[Hashable, Hashable], Any] = field(default_factory=dict)

    def add_file(self, source: FileLike) -> File:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else name_of(source)
        name = column_names([*self.files, name])[-1] if self.files.get(name, source) != source else name
        self.files[name] = source
        return File(name=name)

    def add_bytes(self, name: str, data: bytes) -> File:
        file = File(name=name, digest=hashlib.sha256(data).hexdigest())
        self.files[file.digest] = data
        self.made = {key: one for key, one in self.made.items() if not isinstance(one, InputError)}
        return file

    def add_table(self, table: pd.DataFrame) -> TableSpec:
        require_frame(table)
        self.made["table", spec := spec_of(table)] = table
        return spec

    def has(self, spec: TableSpec) -> bool:
        return bool(spec.files) and all((file.digest or file.name) in self.files for file in spec.files)

    def can_split(self, spec: TableSpec) -> bool:
        """Whether it is one study's part of a table that is at hand."""
        own = any(step.call == "split_table" for step in spec.steps)
        return own and (self.has(spec) or ("table", spec.through_split.before_last_step) in self.made)

    def open(self, file: File) -> FileLike:
        if not self.has(file):
            raise Question(f"That needs '{file.name}', which a saved analysis lacks. Upload it again.")
        source = self.files[file.digest or file.name]
        if isinstance(source, bytes):
            source = io.BytesIO(source)
            source.name = file.name
        return source

    def once(self, kind: Hashable, key: Hashable, make: Callable[[], T]) -> T:
        """A refusal is kept too, so that a bad file is not read again at each click."""
        if (kind, key) not in self.made:
            try:
                self.made[kind, key] = make()
            except InputError as refusal:
                self.made[kind, key] = copy.copy(refusal)  # without the traceback, whose frames hold rows
        if isinstance(found := self.made[kind, key], InputError):
            raise copy.copy(found)
        return found

    def reading(self, file: File) -> Reading:
        file = file.replace(steps=())
        return self.once("reading", file, lambda: read_spec(file, self.open(file), part=True))

    def table(self, spec: TableSpec) -> pd.DataFrame:
        return self.once("table", spec, lambda: self._make(spec))

    def _make(self, spec: TableSpec) -> pd.DataFrame:
        if spec.steps:
            table, step = self.table(spec.before_last_step), spec.steps[-1]
            if step.call == "split_table":
                return split_table(table, **step.arguments)[0]
            if step.call == "one_row_each":
                return one_row_each(table, **step.arguments)
            return getattr(prepare, step.call)(table, **step.arguments)
        if isinstance(spec, File):
            return self.reading(spec).table
        if isinstance(spec, Stack):
            return stack({name: self.table(part) for name, part in spec.tables.items()}, column=spec.column)
        if isinstance(spec, Join):
            return self.joined(spec).table
        if isinstance(spec, Events):
            return add_events(self.table(spec.first), self.table(spec.second), **spec.settled)
        raise Question("That needs the table that was analysed. Upload it again.")

    def joined(self, spec: Join) -> Joined:
        def make() -> Joined:
            first, second = map(self.table, spec.parts)
            return joined(first, second, spec.replace(first=spec_of(first), second=spec_of(second)))

        return self.once("joined", spec, make)

    def keeping(self, specs: Sequence[TableSpec], sources_key: Hashable) -> "Inputs":
        """A copy with only what these tables are made of, and these fitted sources."""
        needed, waiting = {sources_key}, list(specs)
        while waiting:
            needed.add(spec := waiting.pop())
            waiting += [spec.before_last_step] if spec.steps else spec.parts
        names = {file.digest or file.name for spec in specs for file in spec.files}
        files = {name: source for name, source in self.files.items() if name in names}
        made = {key: one for key, one in list(self.made.items()) if key[1] in needed}
        return Inputs(files, self.base, made)
