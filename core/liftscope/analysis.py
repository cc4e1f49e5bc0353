"""One study in, one Analysis out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from liftscope.data.files.source import FileLike
from liftscope.data.roles import Label, Roles
from liftscope.data.study import make_study
from liftscope.data.suggest import more_is_better
from liftscope.decisions.profit import Plan
from liftscope.decisions.record import Decisions, decide
from liftscope.decisions.terms import Basis, Terms, make_terms
from liftscope.errors import InputError
from liftscope.evidence.checks import Check
from liftscope.evidence.fitting import fit_method, lay_groundwork
from liftscope.evidence.result import Result, Settings
from liftscope.learners.bases import choose_base
from liftscope.learners.parallel import single_threaded_blas
from liftscope.privacy import SMALLEST_GROUP
from liftscope.progress import Progress, Tracker
from liftscope.share import reuse, saving, script
from liftscope.share.drift import drift_of
from liftscope.share.scoring import Scorer
from liftscope.share.writing import Place

if TYPE_CHECKING:
    from liftscope.transfer.record import Transfer

METHODS = ("auto", "s", "t", "x", "r", "dr", "tarnet", "transfer")
ALPHA = 0.0


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyze` found. `result` holds the full record behind these tables."""

    result: Result
    decided: Decisions | None = None  # until `decisions` is first used
    transfer: "Transfer | None" = None  # what was borrowed, and whether it helped

    @property
    def average_effects(self) -> pd.DataFrame:
        """A row for each arm but control. `rows` and `covers` say whom the estimate is about."""
        lines = []
        for found in self.result.findings:
            average, effect = found.average, found.average.effect
            line: dict[str, Any] = {"estimate": effect.estimate, "low": effect.low, "high": effect.high}
            line |= {"rows": average.rows, "se": effect.se, "covers": average.covers}
            for name in ("baseline", "lift", "total", "on_treated", "plain"):
                figure = getattr(average, name)
                for suffix, part in (("", "estimate"), ("_low", "low"), ("_high", "high")):
                    line[name + suffix] = getattr(figure, part, np.nan)
            lines.append(line)
        return self._by_arm(lines)

    @property
    def heterogeneity(self) -> pd.DataFrame:
        """A row for each arm but control: does its effect vary from person to person?"""
        tests = (found.heterogeneity for found in self.result.findings)
        return self._by_arm(
            [
                {name: getattr(test, name) for name in ("p_value", "verdict", "detectable", "column")}
                for test in tests
            ]
        )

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
    def borrowed(self) -> Result | None:
        """The evidence if this study behaves like the close earlier ones, unless its rows contradict that."""
        alike = self.transfer and self.transfer.alike
        return alike.result if alike and not alike.contradicted else None

    @property
    def decisions(self) -> Decisions:
        """Segments, drivers and the targeting policy. They are worked out on first use."""
        decided = self.decided or decide(self.result, self.borrowed)
        object.__setattr__(self, "decided", decided)
        return decided

    @property
    def segments(self) -> pd.DataFrame:
        """A row for each rule, with its size and measured effect; none without evidence of variation."""
        lines = [
            (found.arm, one.rule, one.rows, one.share, one.effect.estimate, one.effect.low, one.effect.high)
            for found in self.decisions.segments
            for one in found.segments
        ]
        return pd.DataFrame(lines, columns=["arm", "rule", "rows", "share", "estimate", "low", "high"])

    @property
    def drivers(self) -> pd.DataFrame:
        """A row for each column that makes an arm's effect differ, the largest first."""
        lines = [
            (arm, one.column, one.size, one.share, one.confirmed)
            for arm, drivers in zip(self.result.design.treated_arms, self.decisions.drivers, strict=True)
            for one in drivers
        ]
        return pd.DataFrame(lines, columns=["arm", "column", "size", "share", "confirmed"])

    def target(
        self,
        new: pd.DataFrame,
        *,
        cost: float | Mapping[Label, float] = 0.0,
        value: float = 1.0,
        budget: float | None = None,
        head_count: int | None = None,
        cost_per: Basis | Mapping[Label, Basis] = "person",
        borrow: bool = False,
    ) -> pd.Series:
        """The arm that each row should get: control for those not worth treating, or beyond the limit."""
        terms = make_terms(
            self.result.design,
            cost=cost,
            value=value,
            budget=budget,
            head_count=head_count,
            cost_per=cost_per,
        )
        decisions = self.decisions.by(borrow=borrow)
        return decisions.listing(decisions.policy.prospects(new), terms, new.index)["arm"]

    def plan(self, *, people: int | None = None, borrow: bool = False, **terms: Any) -> Plan:
        """The measured profit of `target` on the same terms, for the studied table or for so many people."""
        return self.decisions.by(borrow=borrow).plan(make_terms(self.result.design, **terms), people=people)

    def scorer(self, terms: Terms | None = None, *, borrow: bool = False) -> Scorer:
        """What scores new rows. With `terms`, it also chooses whom to treat."""
        targeting = None if terms is None else (self.decisions.by(borrow=borrow).policy, terms)
        return Scorer(self.result.design, self.result.predictor, self.result.reach, targeting)

    def score(self, new: pd.DataFrame, *, borrow: bool = False, **terms: Any) -> pd.DataFrame:
        """The new rows with their effects and status; with the terms of `target`, also whom to treat."""
        scorer = self.scorer(make_terms(self.result.design, **terms) if terms else None, borrow=borrow)
        return scorer.score_table(new)

    def differences(self, new: pd.DataFrame) -> pd.DataFrame:
        """A row for each column in which the new people differ from those studied, the largest first."""
        found = drift_of(self.result.design, new).differences
        return pd.DataFrame(map(vars, found), columns=["column", "size", "message", "unseen"])

    def report(self, *, smallest: int = SMALLEST_GROUP, borrow: bool | None = None, **terms: Any) -> str:
        """One self-contained HTML document. With the terms of `target`, it measures whom to treat."""
        from liftscope.present.report import render_report

        chosen = make_terms(self.result.design, **terms) if terms else None
        borrow = bool(borrow) if terms else borrow  # the same people as `target` picks
        return render_report(
            self.result, self.decisions, self.transfer, terms=chosen, borrow=borrow, smallest=smallest
        )

    def save(self, file: Place, *, rows: bool = True) -> None:
        """To a path or an open file. With `rows=False` the file holds no row of anyone's data."""
        parts = {"result": self.result, "decided": self.decisions, "transfer": self.transfer}
        saving.save(parts, file, holds="analysis", rows=rows)

    def repeat(self, table: FileLike | pd.DataFrame, **changes: Any) -> "Analysis":
        """These settings on another table or file. `changes` are arguments of `analyze`."""
        return analyze(**reuse.arguments_for(self.result, self.transfer, table, **changes))

    def python(self) -> str:
        """A script that reads, prepares and analyses as this did."""
        return script.python_for(self.result, self.transfer)

    def _by_arm(self, lines: Sequence[dict[str, Any]]) -> pd.DataFrame:
        return pd.DataFrame(lines, index=pd.Index(list(self.result.design.treated_arms), name="arm"))

    def __repr__(self) -> str:
        design = self.result.design
        headline = self.average_effects[["estimate", "low", "high", "rows"]].join(
            self.heterogeneity["verdict"]
        )
        return f"Effect on {design.roles.outcome} against {design.arms[0]}\n{headline}"


def load(file: Place) -> Analysis:
    """Open what `Analysis.save` wrote, from a path or an open file. No code in the file is ever run."""
    return Analysis(**saving.load(file, holds="analysis"))


def analyze(
    table: pd.DataFrame,
    *,
    treatment: str,
    control: Label,
    outcome: str,
    features: Sequence[str],
    method: str = "auto",
    base: Any = "boosting",
    randomized: bool = False,
    cluster: str | None = None,
    id: str | None = None,
    seed: int = 0,
    success: Label = None,
    higher_is_better: bool | None = None,
    unit: str = "",
    barred: Sequence[str] = (),
    blank_outcome: Literal["zero", "unknown"] | None = None,
    blank_treatment: Literal["control", "unknown"] | None = None,
    alpha: float = ALPHA,
    sources: Any = None,
    recipe: Literal["blend", "closest"] = "blend",
    source: str | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Estimate each arm's effect against control, on average and for each row, with the evidence for it.

    docs/python.md describes the arguments. Every refusal is an InputError.
    """
    if method not in METHODS:
        raise InputError(f"Unknown method '{method}'. Choose one of {', '.join(METHODS)}.")
    if not (isinstance(alpha, Real) and 0 <= alpha < np.inf):
        raise InputError("alpha, the weight of TARNet's balance penalty, must be zero or more.")
    if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**31):
        raise InputError("The seed must be a whole number from 0 to 2,147,483,647.")
    roles = Roles(
        treatment=treatment,
        control=control,
        outcome=outcome,
        features=features,
        cluster=cluster,
        id=id,
        randomized=randomized,
        success=success,
        higher_is_better=True if higher_is_better is None else higher_is_better,
        unit=unit,
        barred=barred,
        blank_outcome=blank_outcome,
        blank_treatment=blank_treatment,
    )
    if method == "transfer":
        from liftscope.transfer.fitting import check_request, fit_transfer

        source = check_request(sources, recipe, source)
    elif sources is not None:
        raise InputError("Earlier studies are used only with method='transfer'. Add that, or leave them out.")
    track, transfer = Tracker(progress), None
    track.part(0, "Reading the columns")(0)
    study = make_study(table, roles)
    if higher_is_better is None:
        # The value that counts may be known only now: "Churned" among "Churned" and "Not churned".
        roles = replace(study.design.roles, higher_is_better=more_is_better(outcome, study.design.success))
        study = replace(study, design=replace(study.design, roles=roles))
    learner = choose_base(base, binary=study.design.binary)
    settings = Settings(method=method, base=learner.name, alpha=float(alpha), seed=int(seed))
    with single_threaded_blas():
        ground = lay_groundwork(study, settings.seed, track.part(0.35))
        if method == "transfer":
            result, transfer = fit_transfer(ground, settings, sources, recipe, source, track.part(0.65))
        else:
            result = fit_method(ground, settings, learner, track.part(0.65))
    track.part(1, "Done")(1)
    return Analysis(result, transfer=transfer)
