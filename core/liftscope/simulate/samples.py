"""The simulated samples that come with Liftscope: their files, their roles and their true effects."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from liftscope.spec import AnalysisSpec, File

_PACKAGE = Path(__file__).parents[1]
FOLDER = (_PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parents[1]) / "sample_data"
TRUTH = "true_effects"
# Each sample's features.
_EMAIL = """customer_since age region loyalty_tier channel favourite_category days_since_order
orders_last_year spend_last_year open_rate"""
_TRAINING = """age sex department site job_level education contract tenure_years last_rating engagement
earlier_courses commute_km"""
_PILOT = "age loyalty_tier channel days_since_order orders_last_year average_order"


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    description: str
    file: str
    roles: dict[str, Any]  # keyword arguments of `analyze`
    cost: dict[str, float]  # euros for each person given the arm
    value: float  # euros for a unit of outcome
    split_by: str | None = None  # for transfer: the column that names the study,
    target: str | None = None  # and the study to be analysed
    beside: tuple[str, ...] = ()  # the other exports, of a sample that has several

    @property
    def path(self) -> Path:
        return FOLDER / self.file


EMAIL = Sample(
    key="email",
    title="E-mail campaign",
    description="15,000 simulated customers got one of two offers, or no e-mail, at random. Who bought?",
    file="email_campaign.csv",
    roles={
        "treatment": "email",
        "control": "No e-mail",
        "outcome": "purchased",
        "success": "Yes",
        "features": _EMAIL.split(),
        "id": "customer_id",
        "randomized": True,
        "unit": "",
        "barred": ("age",),
    },
    cost={"Free delivery": 1.2, "Voucher": 2.0},
    value=35.0,
)
TRAINING = Sample(
    key="training",
    title="Training programme",
    description="3,000 simulated employees chose whether to take a course. What did it add?",
    file="training_programme.csv",
    roles={
        "treatment": "training",
        "control": "No course",
        "outcome": "productivity",
        "features": _TRAINING.split(),
        "id": "employee_id",
        "randomized": False,
        "unit": "points",
        "barred": ("sex", "age"),
    },
    cost={"Course": 800.0},
    value=250.0,
)
PILOT = Sample(
    key="pilot",
    title="Pilot market",
    description="An offer tried on 200 simulated customers in Portugal. What do eight earlier markets add?",
    file="pilot_markets.csv",
    roles={
        "treatment": "offer",
        "control": "No offer",
        "outcome": "sales_eur",
        "features": _PILOT.split(),
        "id": "customer_id",
        "randomized": True,
        "unit": "EUR",
        "barred": ("age",),
    },
    cost={"Loyalty offer": 4.0},
    value=0.3,
    split_by="market",
    target="Portugal",
)
SAMPLES = {sample.key: sample for sample in (EMAIL, TRAINING, PILOT)}

# These are prepared as the Data page suggests, so their roles name only what it cannot know.
EXPORTS = Sample(
    key="exports",
    title="Three raw exports",
    description="A simulated customer list, send log and order log, as they came. What did the e-mail add?",
    file="exports/customers.csv",
    beside=("exports/sent.csv", "exports/orders.csv"),
    roles={"randomized": True, "unit": "EUR"},
    cost={"yes": 1.0},
    value=0.3,
)
STAFF = Sample(
    key="staff",
    title="Staff list with dates",
    description="4,000 simulated employees, with course and leaving dates. Did the course keep people?",
    file="staff_dates.csv",
    roles={"outcome": "left_on", "days": 365},
    cost={"Yes": 600.0},
    value=15_000.0,
)
RAW_SAMPLES = {sample.key: sample for sample in (EXPORTS, STAFF)}


def true_effects(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """A column for each arm but control, on the index of `table`, which holds any of the sample's rows."""
    ids = sample.roles["id"]
    truth = pd.read_csv(FOLDER / TRUTH / sample.file, index_col=ids)
    return truth.loc[table[ids]].set_axis(table.index)


def truth_for(sample: Sample, digest: str, spec: AnalysisSpec, table: pd.DataFrame) -> pd.DataFrame | None:
    """The true effects, if the spec asks the sample's own question of its own file, which has this digest."""
    own_file = isinstance(spec.table, File) and spec.table.digest == digest
    own_arms = all(step.call not in ("cut_arms", "merge_arms") for step in spec.table.steps)
    same = all(
        getattr(spec.roles, role) == sample.roles.get(role)
        for role in ("treatment", "control", "outcome", "success")
    )
    return true_effects(sample, table) if own_file and own_arms and same else None
