"""All that the dashboard remembers of one visitor. It lives in memory only."""

from __future__ import annotations

import hashlib
import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from _jobs import Job
from liftscope.privacy import SMALLEST_GROUP

if TYPE_CHECKING:
    from liftscope.analysis import Analysis
    from liftscope.data.roles import Roles
    from liftscope.decisions.record import Decisions
    from liftscope.evidence.result import Result

T = TypeVar("T")
MOST_RUNS = 8


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    data: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(eq=False)
class Memory:
    """Answers worth keeping between reruns. The longest unused go first."""

    most: int
    _answers: dict[Hashable, Any] = field(default_factory=dict)

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        answer = self._answers.pop(key) if key in self._answers else compute()
        self._answers[key] = answer
        for old in list(self._answers)[: -self.most]:
            self._answers.pop(old, None)
        return answer


@dataclass(frozen=True, eq=False)
class Earlier:
    """The studies to borrow from: tables, or sources fitted elsewhere.

    When one table is split by a column, `target` is the part to analyse, by any method.
    """

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    fitted: Any = None
    target: pd.DataFrame | None = None
    target_name: str = ""
    remember: Memory = field(default_factory=lambda: Memory(1))
    token: object = field(default_factory=object, init=False)


@dataclass(frozen=True, eq=False)
class Run:
    """A finished analysis. `inputs` is None for one that was opened from a file."""

    number: int
    label: str
    data_name: str
    analysis: Analysis
    options: Mapping[str, Any]
    inputs: tuple[object, ...] | None
    seconds: float = 0.0
    truth: pd.DataFrame | None = None  # a sample's true effects
    table: pd.DataFrame | None = None  # as it was analysed, with the columns that have no role
    remember: Memory = field(default_factory=lambda: Memory(64))
    _deciding: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def name(self) -> str:
        return f"Run {self.number}: {self.label}"

    @property
    def result(self) -> Result:
        return self.analysis.result

    def decide(self) -> Decisions:
        """The analysis's decisions. A page that asks while the job is finding them waits for that."""
        with self._deciding:
            return self.analysis.decisions


@dataclass(eq=False)
class Workspace:
    key: str
    owner: str = ""
    uploads: tuple[Upload, ...] = ()
    table: pd.DataFrame | None = None
    table_name: str = ""
    roles: Roles | None = None
    earlier: Earlier | None = None
    truth: tuple[Roles, pd.DataFrame] | None = None  # a sample's true effects, and the roles they are for
    smallest_group: int = SMALLEST_GROUP
    settings: dict[str, Any] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    run: Run | None = None
    job: Job | None = None
    remember: Memory = field(default_factory=lambda: Memory(8))
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    _content: str = ""

    def set_uploads(self, uploads: Sequence[Upload]) -> None:
        """New files. The table and the results stay until `set_table` has something in their place."""
        self.uploads, self.settings, self.remember = tuple(uploads), {}, Memory(self.remember.most)

    def set_table(self, table: pd.DataFrame, name: str) -> None:
        """The prepared table. Other contents clear what was said of the old: roles, split and truth."""
        self.table_name = name
        if table is self.table:
            return
        rows = pd.util.hash_pandas_object(table).to_numpy().tobytes()
        content = hashlib.sha256(rows + repr(list(table.columns)).encode()).hexdigest()
        if content != self._content:
            self.roles = self.truth = None
            if self.earlier and self.earlier.target is not None:
                self.earlier = None
        self.table, self._content = table, content

    @property
    def rows(self) -> pd.DataFrame | None:
        """What a fit analyses: the table, or the target's part of it."""
        return self.earlier.target if self.earlier and self.earlier.target is not None else self.table

    @property
    def rows_name(self) -> str:
        return (self.earlier.target_name if self.earlier else "") or self.table_name

    def inputs(self, method: object) -> tuple[object, ...]:
        """What a result by this method depends on."""
        borrowed = self.earlier.token if self.earlier and method == "transfer" else None
        return self._content, self.roles, self.earlier.target_name if self.earlier else "", borrowed

    def is_out_of_date(self, run: Run) -> bool:
        return run.inputs is not None and run.inputs != self.inputs(run.options.get("method"))

    def add_run(self, run: Run) -> None:
        self.runs, self.run = [*self.runs[1 - MOST_RUNS :], run], run
