"""All that a user decides about an analysis, as one frozen, validated, JSON-ready value.

Pages edit it, keyword arguments and flags parse into it, the script prints it, and a saved file holds it. Its
field names are those of the public arguments, and are part of the file format.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from liftscope.errors import InputError
from liftscope.plain import plain
from liftscope.spec.tables import SEPARATORS, Events, File, Frame, Join, ReadOptions, Stack, Step, TableSpec
from liftscope.spec.values import MOST_DAYS, Amount, Label, Name, Names, Spec, also_spelled

__all__ = [
    "SEPARATORS",
    "Events",
    "File",
    "Frame",
    "Join",
    "Label",
    "ReadOptions",
    "Stack",
    "Step",
    "TableSpec",
]

SMALLEST_GROUP = 10  # no observed outcome is shown for fewer people
SOURCES_FILE = "sources.liftscope"  # for fitted sources that the spec cannot make again
META_LEARNERS = ("s", "t", "x", "r", "dr")
TIME_ROLES = ("time", "start", "landmark", "days", "until")
# The roles that answer a question about the design.
ANSWERS = (
    "timing", "repeated_rows", "both_arms", "panel", "attendance", "had_to_stay", "ramp_up", "uneven_split",
    "whole_groups", "pre_trend",
)  # fmt: skip
_Basis = Literal["person", "redemption"]


class Roles(Spec, frozen=True):
    """What each column of a table means."""

    treatment: Name = None
    control: Name = None
    outcome: Name = None
    features: Names = ()
    cluster: Name = None
    id: Name = None
    randomized: Annotated[bool, also_spelled({None: False})] = False
    success: Name = None  # the value of a yes/no outcome that counts
    higher_is_better: bool | None = None  # None: as the outcome's name suggests
    unit: Annotated[str, also_spelled({None: ""})] = ""
    barred: Names = ()  # adjusted for, never used for targeting
    blank_outcome: Literal["zero", "unknown"] | None = None
    blank_treatment: Literal["control", "unknown"] | None = None
    # What the user did not decide: roles that are left to the suggestions, and columns that those placed.
    suggested: tuple[Literal["features", "barred", "cluster"], ...] = ()
    unconfirmed: Names = ()
    weights: Name = None
    shares: Annotated[dict[str, Amount] | None, BeforeValidator(plain)] = None  # as planned, by arm
    propensity: Annotated[Any, BeforeValidator(plain), PlainSerializer(plain)] = (
        None  # a column, or one by arm
    )
    time: Name = None  # with `id`, for a row for each unit and period
    # For dates as the treatment or the outcome. `start` is a column or a date; with `time`, a period.
    start: Name = None
    landmark: int | None = Field(default=None, ge=0, le=MOST_DAYS)  # days from the start to fixing the arms
    days: int | None = Field(default=None, gt=0, le=MOST_DAYS)  # in which the event counts, from then
    until: Name = None  # the records' last day
    # Answers to questions about the design.
    timing: Annotated[dict[str, Literal["before", "after"]] | None, BeforeValidator(plain)] = (
        None  # by column
    )
    repeated_rows: Literal["once", "keep"] | None = None
    both_arms: Literal["first", "drop", "keep"] | None = None
    panel: Literal["same", "separate"] | None = None
    attendance: Literal["offer", "keep"] | None = None
    had_to_stay: Literal["yes", "no"] | None = None
    ramp_up: Literal["periods", "none"] | None = None
    uneven_split: Literal["lost", "keep"] | None = None
    whole_groups: Literal["no"] | None = None  # "no": never take a column for the cluster
    pre_trend: Literal["continues", "passing", "none"] | None = None

    @property
    def chance_columns(self) -> list[Label]:
        given = self.propensity
        return list(given.values()) if isinstance(given, dict) else [given] * (given is not None)

    @property
    def columns(self) -> list[Label]:
        named = (self.treatment, self.cluster, self.id, self.outcome, *self.features, self.weights, self.time)
        return [name for name in dict.fromkeys((*named, *self.chance_columns)) if name is not None]

    def measured(self, when: str) -> list[Label]:
        """The columns that she said came "before" or "after" treatment."""
        return [name for name, said in (self.timing or {}).items() if said == when]

    @property
    def for_other_studies(self) -> "Roles":
        """Without what describes one study's own assignment."""
        return self.model_copy(
            update=dict.fromkeys(("weights", "shares", "propensity", *ANSWERS))
            | {"suggested": (), "unconfirmed": ()}
        )

    @property
    def sign(self) -> int:
        """Turns an effect into a benefit."""
        return -1 if self.higher_is_better is False else 1


class Settings(Spec, frozen=True):
    method: Literal["auto", "s", "t", "x", "r", "dr", "tarnet", "transfer"] = "auto"
    base: str = "boosting"  # or the class name of the user's own estimator
    alpha: Amount = 0.0
    seed: int = Field(default=0, ge=0, lt=2**31)
    recipe: Literal["blend", "closest"] = "blend"
    source: str | None = None

    @property
    def in_use(self) -> "Settings":
        """With the defaults for what this method ignores."""
        options = {"auto": (), "tarnet": ("alpha",), "transfer": ("alpha", "recipe", "source")}
        return Settings(**self.model_dump(include={"method", "seed", *options.get(self.method, ("base",))}))


class Terms(Spec, frozen=True):
    """The terms of targeting. `cost` and `cost_per` are one for all arms, or a mapping by arm."""

    cost: Annotated[Amount | dict[str, Amount], BeforeValidator(plain)] = 0.0
    value: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # of one unit of a better outcome
    budget: Amount | None = None
    head_count: int | None = Field(default=None, ge=0)
    cost_per: Annotated[_Basis | dict[str, _Basis], BeforeValidator(plain)] = "person"
    currency: str = ""  # only for writing amounts

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.budget is not None and self.head_count is not None:
            raise InputError("Give a budget or a head count, not both.")
        return self


class AnalysisSpec(Spec, frozen=True):
    table: TableSpec = Frame()
    roles: Roles = Roles()
    settings: Settings = Settings()
    # For transfer: the table's other studies, a table for each study, or a file of fitted sources.
    earlier: Annotated[
        Literal["split"] | File | dict[str, TableSpec] | None, Field(union_mode="left_to_right")
    ] = None
    # The rest can change without a refit.
    terms: Terms | None = None
    among: TableSpec | None = None  # the people to choose among, if not those studied
    borrow: bool = False  # for a pilot: measure segments and profit on the close earlier studies
    smallest: int = Field(default=SMALLEST_GROUP, ge=SMALLEST_GROUP, title="smallest group")

    def with_arguments(self, **arguments: Any) -> "AnalysisSpec":
        """With the public keyword arguments, each put in its part. One kind of limit replaces the other."""
        if arguments.keys() & {"budget", "head_count"}:
            arguments = {"budget": None, "head_count": None} | arguments
        if "features" in arguments:
            unsaid = [role for role in ("features", "barred") if arguments.get(role, ()) is None]
            still = ["cluster"] * ("cluster" in self.roles.suggested and "cluster" not in arguments)
            arguments |= {"suggested": unsaid * ("features" in unsaid) + still, "unconfirmed": ()}
        elif "cluster" in arguments:
            arguments["suggested"] = [role for role in self.roles.suggested if role != "cluster"]
        parts = {"roles": self.roles, "settings": self.settings, "terms": self.terms or Terms()}
        changes = {}
        for name, part in parts.items():
            if own := {key: arguments.pop(key) for key in type(part).model_fields if key in arguments}:
                changes[name] = part.replace(**own)
        return self.replace(**changes | arguments)

    @property
    def sources_key(self) -> Spec | None:
        """Equal for two specs just when the same fitted sources serve both."""
        if isinstance(self.earlier, File | None):
            return self.earlier
        roles = self.roles.for_other_studies
        roles = roles.replace(id=None, barred=(), unit="", higher_is_better=None, randomized=False)
        table = self.table.through_split if self.earlier == "split" else Frame()
        return AnalysisSpec(
            table=table, roles=roles, settings=Settings(seed=self.settings.seed), earlier=self.earlier
        )

    def changes_from(self, fitted: "AnalysisSpec") -> list[str]:
        """The parts for which a result that was fitted to the other spec is out of date."""
        borrows = self.settings.method == fitted.settings.method == "transfer"
        aside: dict[str, Any] = dict.fromkeys(("barred", "suggested", "unconfirmed"), ())
        same = {
            "the data": self.table == fitted.table,
            "the columns' roles": self.roles.replace(**aside) == fitted.roles.replace(**aside),
            "the barred columns": set(self.roles.barred) == set(fitted.roles.barred),
            "the method": self.settings.in_use == fitted.settings.in_use,
            "the earlier studies": not borrows or self.earlier == fitted.earlier,
        }
        return [part for part, equal in same.items() if not equal]
