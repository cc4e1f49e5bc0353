"""`run` carries out a spec, and `Analysis` is what it found."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from liftscope.assessment import assess
from liftscope.cate.fit import fit_cate
from liftscope.diagnostics.checks import Check, by_severity
from liftscope.diagnostics.randomization import has_constant_propensity, randomization_test
from liftscope.drafting.role_choices import Facts
from liftscope.earlier_studies import sources_for, use_sources
from liftscope.errors import InputError
from liftscope.io.atomic import Place
from liftscope.io.carried import as_given
from liftscope.io.labels import label_key
from liftscope.io.names import quoted_list
from liftscope.io.provenance import spec_of
from liftscope.io.source import FileLike
from liftscope.nuisance.aipw import compare_arms
from liftscope.nuisance.fit import fit_nuisances
from liftscope.nuisance.support import fit_support_model
from liftscope.persistence import saving
from liftscope.policy.allocation import RowPredictions
from liftscope.policy.decisions import Decisions, decide
from liftscope.policy.prices import Prices, make_prices
from liftscope.policy.profit import Plan, make_plan, with_counts_of
from liftscope.policy.term_choices import TermChoices
from liftscope.progress import Progress, Tracker
from liftscope.regressors.bases import choose_base
from liftscope.regressors.folds import make_folds
from liftscope.regressors.parallel import single_threaded_blas
from liftscope.reporting import frames
from liftscope.reporting.script import python_for
from liftscope.result import Result
from liftscope.scoring.drift import Drift, drift_of
from liftscope.scoring.scorer import Scorer
from liftscope.screening.screen import screen
from liftscope.spec import AnalysisSpec, TableSpec, Terms
from liftscope.study.cells import cells_of, studied_cells
from liftscope.study.encoding import require_frame
from liftscope.study.inputs import Inputs
from liftscope.study.reuse import amended, on_files, with_steps_of

if TYPE_CHECKING:
    from liftscope.transfer.summary import Transfer

T = TypeVar("T")
_DECIDING = threading.Lock()  # a page waits for the job that is finding the decisions


@single_threaded_blas()
def run(spec: AnalysisSpec, inputs: Inputs, progress: Progress | None = None) -> "Analysis":
    """Every step from files to findings, in order. Pages, the command and Python all come through here."""
    track, settings, transfer = Tracker(progress), spec.settings.in_use, None
    track.part(0, "Reading the table")(0)
    table = inputs.table(spec.table)
    screened = screen(table, spec.roles, Facts(inputs, spec.table).evidence(spec.roles))
    study = screened.study
    if "features" in spec.roles.suggested:
        spec = spec.replace(roles=study.design.roles)  # earlier studies take the same features
    base = choose_base(settings.base if inputs.base is None else inputs.base, binary=study.design.binary)
    if spec.terms is not None:
        make_prices(study.design, spec.terms)  # refused now, and not after the fit

    randomization = randomization_test(study)
    folds = make_folds(study.arm, study.cluster, settings.seed)
    share = 0.15 if settings.method == "transfer" else 0.35
    nuisances = fit_nuisances(
        study, folds, settings.seed, track.part(share), use_shares=has_constant_propensity(randomization)
    )
    support = fit_support_model(nuisances)
    comparisons = compare_arms(nuisances, support)

    if settings.method == "transfer":
        from liftscope.transfer.earlier import refuse_time, refuse_weights
        from liftscope.transfer.fit import assess_transfer, find_source, fit_transfer  # it imports PyTorch

        refuse_weights(spec.roles)
        refuse_time(study.design)
        sources, spec = sources_for(spec, inputs, track.part(0.45))
        settings = settings.replace(source=find_source(sources, settings.source))
        fit = fit_transfer(nuisances, settings, sources, track.part(0.2))
        result = assess(nuisances, comparisons, support, randomization, fit.cate, settings)
        result, transfer = assess_transfer(fit, result, track.part(0.2))
    else:
        cate = fit_cate(nuisances, comparisons, settings, base, track.part(0.58))
        track.part(0, "Weighing the evidence")(0)
        result = assess(nuisances, comparisons, support, randomization, cate, settings)
    result = replace(result, checks=by_severity([*screened.checks, *result.checks]))
    track.part(1, "Done")(1)

    # As carried out: the table's own spellings, and each file's digest.
    done = spec.replace(table=spec_of(table), roles=study.design.roles, settings=settings)
    done = done if transfer else done.replace(earlier=None)
    cells = studied_cells(spec.table, inputs, study)
    analysis, among = Analysis(done, result, transfer, cells=cells), spec.among and inputs.table(spec.among)
    analysis = analysis.with_terms(among=among, borrow=spec.borrow and analysis.borrowed is not None)
    return replace(analysis, among_cells=spec.among and cells_of(spec.among, inputs))


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyze` found, and the `spec` that it carried out. `result` is the full record."""

    spec: AnalysisSpec
    result: Result
    transfer: "Transfer | None" = None  # what was borrowed, and whether it helped
    among: pd.DataFrame | None = None  # the people of `spec.among`
    # Of the studied table and of `among`, as their files had them.
    cells: pd.DataFrame | None = None
    among_cells: pd.DataFrame | None = None
    _latest: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # shared with copies on other terms

    def _once(self, name: str, key: Any, make: Callable[[], T]) -> T:
        if (held := self._latest.get(name)) is None or held[0] != key:
            held = self._latest[name] = key, make()
        return held[1]

    @property
    def average_effects(self) -> pd.DataFrame:
        """A row for each arm but control. `rows` and `covers` say whom the estimate is about."""
        return frames.average_effects(self.result)

    @property
    def heterogeneity(self) -> pd.DataFrame:
        """A row for each arm but control: does its effect vary from person to person?"""
        return frames.heterogeneity(self.result)

    @property
    def effects(self) -> pd.DataFrame:
        """Each row's effect from models that did not see it; blank for rows that were left out."""
        rows = self.result.with_rows("Each row's effect")
        return rows.study.on_table(rows.effects, self.result.design.treated_arms)

    @property
    def supported(self) -> pd.DataFrame:
        """Like `effects`: whether the data have comparable people in that arm and in control."""
        rows = self.result.with_rows("Each row's support")
        return rows.study.on_table(rows.supported, self.result.design.treated_arms, fill=False)

    @property
    def propensities(self) -> pd.DataFrame:
        """Each row's held-out chance of each arm, unclipped."""
        rows = self.result.with_rows("Each row's propensity")
        return rows.study.on_table(rows.propensities, self.result.design.arms)

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.result.checks

    def predict(self, new: pd.DataFrame) -> pd.DataFrame:
        """Like `effects`, for new rows. Columns are matched by name."""
        return self.result.predictor(new)

    @property
    def name(self) -> str:
        """The study's own name if it is part of a larger table, or else its file's."""
        split = self.spec.table.split
        return str(split["target"]) if split else self.result.design.reading.get("name", "the table")

    @property
    def borrowed(self) -> Result | None:
        """The evidence if this study behaves like the close earlier ones, unless its rows contradict that."""
        pooled = self.transfer and self.transfer.pooled_evidence
        return pooled.result if pooled and not pooled.contradicted else None

    @property
    def decisions(self) -> Decisions:
        """Segments, drivers and the targeting policy. They are worked out on first use."""
        with nullcontext() if "decisions" in self._latest else _DECIDING:
            return self._once("decisions", None, lambda: decide(self.result, self.borrowed))

    @property
    def footing(self) -> Decisions:
        """The decisions on the rows that the spec measures them on."""
        return (self.spec.borrow and self.decisions.borrowed) or self.decisions

    @property
    def segments(self) -> pd.DataFrame:
        """A row for each rule, with its size and measured effect; none without evidence of variation."""
        return frames.segments(self.footing)

    @property
    def drivers(self) -> pd.DataFrame:
        """A row for each column that makes an arm's effect differ, the largest first."""
        return frames.drivers(self.footing)

    def with_terms(self, **terms: Any) -> "Analysis":
        """The same fit with other fields of Terms, or another `among` (a table), `borrow` or `smallest`."""
        if unknown := terms.keys() - {*Terms.model_fields, "terms", "among", "borrow", "smallest"}:
            raise InputError(
                f"There is no term {quoted_list(sorted(unknown))}. A change of fit needs `repeat`."
            )
        among = terms.get("among", self.among)
        if among is not None and "among" in terms:
            require_frame(among)
            among, terms["among"] = among.copy(deep=False), spec_of(among)
        if terms.get("borrow", False) is None:
            del terms["borrow"]
        cells = None if "among" in terms else self.among_cells
        changed = replace(self, spec=self.spec.with_arguments(**terms), among=among, among_cells=cells)
        make_prices(self.result.design, changed.spec.terms or Terms())  # refuses those that miss the arms
        if changed.spec.borrow and self.borrowed is None:
            raise InputError(
                "There is nothing to borrow: that needs a transfer analysis with a close earlier study that "
                "the pilot's own rows do not contradict."
            )
        return changed

    def _for_call(self, **terms: Any) -> "Analysis":
        """Like `with_terms`, but a cost starts the terms afresh, so that no saved limit applies unasked."""
        return (self.with_terms(terms=None) if "cost" in terms else self).with_terms(**terms)

    @property
    def prices(self) -> Prices:
        return make_prices(self.result.design, self.spec.terms or Terms())

    @property
    def people(self) -> pd.DataFrame:
        """Those to choose among."""
        return self.result.with_rows("The list").study.table if self.among is None else self.among

    @property
    def people_as_given(self) -> pd.DataFrame:
        """For an export."""
        return as_given(self.people, self.cells if self.among is None else self.among_cells)

    @property
    def over_time(self) -> pd.DataFrame:
        """A row for each arm and `lag` since the start, or `day` of a window; none for other studies."""
        return frames.over_time(self.result)

    @property
    def listing(self) -> pd.DataFrame:
        """For each of `people`, see target_list. Studied rows are ranked by models that did not see them."""
        footing, among = self.footing, self.among
        whom = (self.spec.borrow, self.spec.among)

        def predict() -> RowPredictions:
            if among is None:
                return footing.with_rows("The list").predictions
            return footing.policy.predictions(among)

        def choose() -> pd.DataFrame:
            return footing.listing(self._once("predictions", whom, predict), self.prices, self.people.index)

        return self._once("listing", (whom, self.prices), choose)

    def target(self, new: pd.DataFrame | None = None, **terms: Any) -> pd.Series:
        """The arm that each row should get: control for those not worth treating, or beyond the limit."""
        analysis = self._for_call(**terms)
        if new is None:
            return analysis.listing["arm"]
        footing = analysis.footing
        return footing.listing(footing.policy.predictions(new), analysis.prices, new.index)["arm"]

    def plan(self, *, people: int | None = None, **terms: Any) -> Plan:
        """The measured profit of `target`, or of the same policy for so many people like those studied."""
        analysis = self._for_call(**terms)
        size = len(analysis.people) if people is None else people
        if people is None and analysis.among is None:
            size -= analysis.result.design.copies
        policy, scores = analysis.footing.policy, analysis.footing.with_rows("Measuring the profit").scores
        plan = make_plan(policy, scores, analysis.prices, people=size, smallest=analysis.spec.smallest)
        return with_counts_of(plan, analysis.listing) if people is None and analysis.lists_measured else plan

    @property
    def lists_measured(self) -> bool:
        """Whether the list holds the very people on whom the profit is measured."""
        return self.among is None and not self.spec.borrow and self.spec.roles.weights is None

    @property
    def scorer(self) -> Scorer:
        """What scores new rows. With terms, it also chooses whom to treat."""
        targeting = None if self.spec.terms is None else (self.footing.policy, self.prices)
        return Scorer(self.result.design, self.result.predictor, self.result.support_model, targeting)

    def score(self, new: pd.DataFrame, **terms: Any) -> pd.DataFrame:
        """The new rows with their effects and status; with terms, also whom to treat."""
        return self._for_call(**terms).scorer.score_table(new)

    @property
    def drift(self) -> Drift:
        """Of `people` from those studied."""
        return self._once("drift", self.spec.among, lambda: drift_of(self.result.design, self.people))

    def differences(self, new: pd.DataFrame) -> pd.DataFrame:
        """A row for each column in which the new people differ from those studied, the largest first."""
        found = drift_of(self.result.design, new).differences
        return pd.DataFrame(map(vars, found), columns=["column", "size", "message", "unseen"])

    def report(self, **terms: Any) -> str:
        """One self-contained HTML document. With terms, it says whom to treat and what that earns."""
        from liftscope.reporting.report import render_report  # it imports Plotly

        return render_report(self._for_call(**terms))

    def save(self, file: Place, *, rows: bool = True) -> None:
        """To a path or an open file. With `rows=False` the file holds no row of anyone's data."""
        kept = self if rows else self.with_terms(among=None)
        names = ("spec", "result", "decisions", "transfer", "among", "cells", "among_cells")
        saving.save({name: getattr(kept, name) for name in names}, file, holds="analysis", rows=rows)

    def repeat(self, table: FileLike | pd.DataFrame | Sequence[FileLike], **changes: Any) -> "Analysis":
        """This spec on another table, file or list of files. `changes` are arguments of `analyze`."""
        inputs, old = Inputs(), self.spec.table
        if isinstance(table, pd.DataFrame):
            new = with_steps_of(old, inputs.add_table(table), inputs)
        else:
            sources: Any = table if isinstance(table, list | tuple) else [table]
            files = list(map(inputs.add_file, sources))
            new = on_files(old, self.result.design.reading, files, inputs)
        spec = self.spec_for(new, inputs, **{name: changes.pop(name) for name in changes.keys() - OBJECTS})
        return run_with(spec, inputs, **changes)

    def spec_for(self, table: TableSpec, inputs: Inputs, **changes: Any) -> AnalysisSpec:
        """This spec on another table. Fitted sources that still serve go into `inputs`."""
        spec = amended(self.spec.replace(table=table, among=None), **changes)
        if spec.terms and spec.terms == self.spec.terms and isinstance(spec.terms.cost, dict):
            with suppress(InputError):  # the run will say why
                design = screen(inputs.table(table), spec.roles).study.design
                entered = TermChoices.of(spec.terms, self.result.design.treated_arms, design.roles.outcome)
                spec = spec.replace(terms=entered.for_study(design))  # none, if an arm has no cost
        if spec.settings.method != "transfer":
            return spec.replace(earlier=None, borrow=False)
        if inputs.can_split(table):
            return spec.replace(earlier="split")
        if self.transfer and label_key(spec.roles.outcome) == label_key(self.spec.roles.outcome):
            return use_sources(spec, replace(self.transfer.sources, origin=self.spec), inputs)
        return spec.replace(earlier=None)

    def python(self) -> str:
        """A script that reads, prepares and analyses as this did."""
        return python_for(self.spec)

    def __repr__(self) -> str:
        design, headline = self.result.design, self.average_effects[["estimate", "low", "high", "rows"]]
        headline = headline.join(self.heterogeneity["verdict"])
        return f"Effect on {design.roles.outcome} against {design.arms[0]}\n{headline}"


OBJECTS = {"base", "sources", "progress"}  # the arguments that may be more than data


def run_with(
    spec: AnalysisSpec,
    inputs: Inputs,
    base: Any = None,
    sources: Any = None,
    progress: Progress | None = None,
) -> Analysis:
    if base is not None:
        spec = spec.with_arguments(base=base if isinstance(base, str) else type(base).__name__)
        inputs.base = base
    if sources is not None:
        from liftscope.transfer.sources import Sources

        if spec.settings.method != "transfer":
            raise InputError(
                "Earlier studies are used only with method='transfer'. Add that, or leave them out."
            )
        if not isinstance(sources, Sources):
            raise InputError("Transfer needs earlier studies: pass sources=liftscope.fit_sources(...).")
        spec = use_sources(spec, sources, inputs)
    return run(spec, inputs, progress)
