"""All that the dashboard remembers of one visitor. It lives in memory only."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from cachetools import LRUCache, cached

from liftscope.drafting.draft import Draft
from liftscope.errors import InputError
from liftscope.io.provenance import record_of, recorded
from liftscope.plain import as_label
from liftscope.policy.term_choices import TermChoices
from liftscope.reporting.methods import describe_settings
from liftscope.simulate.samples import Sample
from liftscope.spec import AnalysisSpec, File
from liftscope.study.inputs import Inputs
from ui.jobs import Job

if TYPE_CHECKING:
    from liftscope.analysis import Analysis
    from liftscope.transfer.sources import Sources

T = TypeVar("T")
MOST_RUNS = 8
_REMEMBERING = threading.Lock()  # two tabs can show one run


@dataclass(eq=False)
class Run:
    """A finished analysis, and the draft as it was when it was fitted."""

    number: int
    draft: Draft
    analysis: Analysis
    terms: TermChoices  # as entered, whole or not
    seconds: float = 0.0
    truth: pd.DataFrame | None = None  # a sample's true effects
    among: pd.DataFrame | None = None  # the workspace's table that `analysis` was last given
    curve: pd.DataFrame | None = None  # a transfer's learning curve, once asked for
    replacements: dict[int, tuple[str, bytes]] = field(default_factory=dict)  # for its files, to run it again
    _memory: LRUCache[Hashable, Any] = field(default_factory=lambda: LRUCache(32))

    @property
    def name(self) -> str:
        return f"Run {self.number}: {describe_settings(self.analysis.spec.settings)}"

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        return cached(self._memory, lambda: key, _REMEMBERING)(compute)()


@dataclass(eq=False)
class Workspace:
    key: str
    owner: str = ""
    last_seen: float = 0.0
    draft: Draft = field(default_factory=Draft)
    terms: TermChoices = field(default_factory=TermChoices)
    among: pd.DataFrame | None = None  # the people to choose among, if not those studied
    among_cells: pd.DataFrame | None = None
    to_score: tuple[Inputs, File] | None = None
    sample: tuple[Sample, str] | None = None  # and its file's digest
    runs: list[Run] = field(default_factory=list)
    run: Run | None = None  # the one that the pages show
    job: Job | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # ways of looking, which change no figure
    notices: list[str] = field(default_factory=list)  # to be shown once
    lock: threading.RLock = field(default_factory=threading.RLock)
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def changes_since(self, run: Run) -> list[str]:
        """Why the run is out of date; empty if it is current."""
        return self.draft.spec.changes_from(run.draft.spec)

    def refresh(self) -> None:
        """Give the run on show what needs no refit. One that is out of date keeps its last terms."""
        run, spec = self.run, self.draft.spec
        if run is None:
            return
        terms: dict[str, Any] = {"smallest": spec.smallest}
        if not self.changes_since(run):
            run.terms = self.terms
            terms["terms"] = self.terms.for_study(run.analysis.result.design)
            terms["borrow"] = spec.borrow and run.analysis.borrowed is not None
            if run.among is not self.among:
                terms["among"] = run.among = self.among
        run.analysis = run.analysis.with_terms(**terms)
        if "among" in terms:
            run.analysis = replace(run.analysis, among_cells=self.among_cells)

    def fitted_sources(self, spec: AnalysisSpec) -> Sources | None:
        """Those that the draft or any run has for this spec."""
        held = [self.draft.inputs.made.get(("sources", spec.sources_key))]
        alike = [run.analysis for run in self.runs[::-1] if run.draft.spec.sources_key == spec.sources_key]
        held += [one.transfer.sources for one in alike if one.transfer]
        return next((one for one in held if one and not isinstance(one, InputError)), None)

    def start_afresh(self) -> Draft:
        """A new study. The privacy floor stays, and so do the runs."""
        self.draft = Draft(AnalysisSpec(smallest=self.draft.spec.smallest))
        self.terms, self.settings = TermChoices(), {}
        self.among = self.among_cells = self.to_score = self.sample = None
        return self.draft

    def upload(self, files: Sequence[tuple[str, bytes]]) -> None:
        """New versions of the study's files keep her choices. Other files start a new study."""
        old = [one for part in self.draft.parts.values() for one in part.files if one.name in dict(files)]
        if not old and len(files) == 1 and (replaced := self.draft.replace_file(*files[0])):
            self.notices.append(f"It has the columns of {replaced}, so your choices are kept. Check them.")
            return
        draft = self.draft if old else self.start_afresh()
        draft.add_files([draft.inputs.add_bytes(*file) for file in files], replacing=True)
        if any(one.options.last_row and not draft.inputs.has(one) for one in old):
            self.notices.append("The new file is read to its end. File settings can give it a last row.")

    def open(self, analysis: Analysis) -> None:
        spec, draft, rows = analysis.spec, Draft(), analysis.result.rows
        if rows is not None and spec.roles.time is None:  # a before-and-after study keeps only its units
            table = rows.study.table.set_axis(list(map(as_label, rows.study.table.columns)), axis=1)
            table = table.loc[:, ~table.columns.duplicated()]
            table.attrs = {"reading": analysis.result.design.reading}
            draft.inputs.made["table", spec.table] = recorded(table, record_of(table), spec.table)
            draft.inputs.made["cells", spec.table] = analysis.cells
        if analysis.transfer:
            draft.inputs.made["sources", spec.sources_key] = analysis.transfer.sources
        draft.adopt(spec, [*spec.roles.features, *analysis.result.design.reading.get("columns", ())])
        terms = TermChoices.of(spec.terms, analysis.result.design.treated_arms, spec.roles.outcome)
        self.add_run(run := Run(next(self.numbers), draft, analysis, terms, among=analysis.among))
        self.restore(run)

    def restore(self, run: Run) -> None:
        """Go back to all that the run was made from. The privacy floor is never lowered."""
        spec, smallest = run.analysis.spec, self.draft.spec.smallest
        self.run, self.draft, self.among, self.terms = run, run.draft.copy(), run.among, run.terms
        self.among_cells = run.analysis.among_cells
        self.draft.spec = self.draft.spec.replace(borrow=spec.borrow, smallest=max(smallest, spec.smallest))

    def show(self, run: Run) -> None:
        """Another run of the same study differs only by its method, which then becomes the draft's."""
        self.run = run
        if self.changes_since(run) == ["the method"]:
            self.draft.spec = self.draft.spec.replace(settings=run.draft.spec.settings)

    def add_run(self, run: Run) -> None:
        self.runs, self.run = [*self.runs, run], run
        if len(self.runs) > MOST_RUNS:
            self.drop_spare_run(f"only the last {MOST_RUNS} runs are kept")

    def drop_spare_run(self, reason: str) -> None:
        spare = next(run for run in self.runs if run is not self.run)
        self.runs = [run for run in self.runs if run is not spare]
        self.notices.append(f"{spare.name}, on {spare.analysis.name}, was dropped: {reason}.")
