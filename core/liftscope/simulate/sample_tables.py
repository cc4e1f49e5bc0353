"""Draw the samples, formatted like exports from a CRM or an HR system."""

from pathlib import Path

import numpy as np
import pandas as pd

from liftscope.simulate.customers import draw_customers, usual_chance
from liftscope.simulate.employees import draw_employees, keenness, usual_productivity
from liftscope.simulate.raw_samples import campaign_exports, staff_dates
from liftscope.simulate.samples import EMAIL, EXPORTS, PILOT, STAFF, TRAINING, TRUTH, Sample
from liftscope.simulate.simulated import probabilities_averaging, under

# Rows, start, usual sales in euros, and the euros that the offer adds for: all, the lapsed, store
# customers, and Gold members. Spain and Italy are close to the pilot, and Sweden is its opposite.
MARKETS = {
    "Germany": (2200, "2023-03-06", 104, (2, 0, 26, 0)),
    "France": (2100, "2023-05-08", 98, (6, 15, 0, 0)),
    "Netherlands": (1900, "2023-09-04", 101, (3, 0, 0, 34)),
    "Spain": (2100, "2023-11-06", 88, (1, 32, 0, -8)),
    "Sweden": (1800, "2024-02-05", 108, (16, -24, 0, 6)),
    "Poland": (2000, "2024-04-08", 76, (1, 0, 0, 0)),
    "Italy": (2000, "2024-09-02", 92, (2, 28, 3, -6)),
    "Belgium": (1900, "2024-11-04", 99, (0, 12, 16, 0)),
    "Portugal": (200, "2025-03-03", 84, (0, 32, 0, -7)),
}

Drawn = tuple[pd.DataFrame, np.ndarray]  # the table, and each arm's effect as (rows, arms but control)


def write_samples(folder: Path) -> None:
    (folder / TRUTH).mkdir(parents=True, exist_ok=True)
    for sample, draw in ((EMAIL, _email_campaign), (TRAINING, _training_programme), (PILOT, _pilot_markets)):
        table, effects = draw(np.random.default_rng(0))
        truth = pd.DataFrame(effects.round(3), columns=list(sample.cost), index=table[sample.roles["id"]])
        table.to_csv(folder / sample.file, index=False, lineterminator="\n")
        truth.to_csv(folder / TRUTH / sample.file, lineterminator="\n")
    tables = [*campaign_exports(np.random.default_rng(0)), staff_dates(np.random.default_rng(0))]
    for name, table in zip((EXPORTS.file, *EXPORTS.beside, STAFF.file), tables, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        table.to_csv(folder / name, index=False, lineterminator="\n")


def _email_campaign(rng: np.random.Generator, rows: int = 15_000) -> Drawn:
    people = draw_customers(rng, rows)
    lapsed = people.days_since_order > 90
    delivery = 0.005 + 0.13 * (~lapsed & (people.channel == "Web"))
    voucher = 0.01 + lapsed * (0.08 + 0.2 * people.open_rate)
    effects = np.column_stack([delivery, voucher - 0.04 * (~lapsed & (people.loyalty_tier == "Gold"))])
    chances = usual_chance(people)[:, None] + np.insert(effects, 0, 0, axis=1)
    assigned = rng.integers(3, size=rows)
    bought = rng.random(rows) < under(assigned, chances)
    people = people.assign(
        customer_id=_ids(rng, "C", rows),
        customer_since=_days_before(
            "2025-04-01", 30 * people.months_as_customer + rng.integers(30, size=rows)
        ),
        age=_with_blanks(rng, people.age, 0.04),
        region=_with_blanks(rng, people.region, 0.01),
        email=_arm_labels(EMAIL, assigned),
        purchased=np.where(bought, "Yes", "No"),
    )
    return people[["customer_id", *EMAIL.roles["features"], "email", "purchased"]], effects


def _training_programme(rng: np.random.Generator, rows: int = 3000) -> Drawn:
    staff = draw_employees(rng, rows)
    gain = 0.3 + 5.5 * (staff.tenure_years < 3) + 2.5 * staff.department.isin(["Sales", "Support"])
    assigned = (rng.random(rows) < probabilities_averaging(0.38, 1.2 * keenness(staff))).astype(int)
    score = 7 * usual_productivity(staff) + assigned * gain + rng.normal(0, 5, rows)
    staff = staff.assign(
        employee_id=_ids(rng, "E", rows),
        hire_date=_days_before(
            "2025-01-06", (365.25 * staff.tenure_years).round() + rng.integers(-15, 15, rows)
        ),
        education=_with_blanks(rng, staff.education, 0.03),
        engagement=_with_blanks(rng, staff.engagement, 0.01),
        training=_arm_labels(TRAINING, assigned),
        productivity=score.round(1),
    )
    columns = ["employee_id", "hire_date", *TRAINING.roles["features"], "training", "productivity"]
    return staff[columns], gain.to_numpy()[:, None]


def _pilot_markets(rng: np.random.Generator) -> Drawn:
    tables, effects = [], []
    for name, (rows, start, level, gains) in MARKETS.items():
        people = draw_customers(rng, rows)
        lapsed, store = people.days_since_order > 75, people.channel == "Store"
        effect = np.column_stack([np.ones(rows), lapsed, store, people.loyalty_tier == "Gold"]) @ gains
        habit = (people.average_order / 50) ** 0.25 * (0.8 + 0.17 * np.log1p(people.orders_last_year))
        assigned = rng.permutation(rows) % 2
        sales = (level * habit + assigned * effect) * rng.gamma(25, 1 / 25, rows)
        effects.append(effect)
        tables.append(
            people.assign(
                market=name,
                start_date=start,
                age=_with_blanks(rng, people.age, 0.02),
                offer=_arm_labels(PILOT, assigned),
                sales_eur=sales.round(2),
            )
        )
    table = pd.concat(tables, ignore_index=True)
    table["customer_id"] = _ids(rng, "K", len(table))
    columns = ["customer_id", "market", "start_date", *PILOT.roles["features"], "offer", "sales_eur"]
    return table[columns], np.concatenate(effects)[:, None]


def _arm_labels(sample: Sample, assigned: np.ndarray) -> np.ndarray:
    return np.array([sample.roles["control"], *sample.cost])[assigned]


def _ids(rng: np.random.Generator, prefix: str, rows: int) -> list[str]:
    return [f"{prefix}{number:05d}" for number in 1000 + rng.integers(1, 6, rows).cumsum()]


def _days_before(date: str, days: pd.Series) -> pd.Series:
    return pd.Timestamp(date) - pd.to_timedelta(days, unit="D")


def _with_blanks(rng: np.random.Generator, column: pd.Series, share: float) -> pd.Series:
    return column.convert_dtypes().mask(rng.random(len(column)) < share)
