"""Draw the samples that need preparing: three exports of a campaign, and a staff list with dates."""

import numpy as np
import pandas as pd

from liftscope.simulate.customers import draw_customers
from liftscope.simulate.employees import draw_employees

FIRST_DAY = pd.Timestamp("2025-01-01")
# Orders that the e-mail adds within 30 days, for web customers and for the others.
EXTRA_ORDERS = 0.3, 0.03
MEAN_ORDER = 48.0
REFUNDED = 0.04
# What the course multiplies the rate of leaving by, under three years' tenure and from then on.
HAZARD_RATIOS = 0.4, 0.95


def campaign_exports(rng: np.random.Generator, rows: int = 8_000) -> list[pd.DataFrame]:
    """Customers, who was sent the e-mail, and the orders of January to April."""
    people = draw_customers(rng, rows)
    ids = np.array([f"C{number:05d}" for number in 1000 + rng.integers(1, 6, rows).cumsum()])
    sent, start = rng.random(rows) < 0.6, rng.integers(68, 75, rows)
    usual = rng.poisson(0.6 + people.orders_last_year / 4)
    extra = rng.poisson(sent * np.where(people.channel == "Web", *EXTRA_ORDERS))
    buyers = [np.repeat(np.arange(rows), counts) for counts in (usual, extra)]
    days = np.r_[rng.integers(120, size=usual.sum()), start[buyers[1]] + rng.integers(30, size=extra.sum())]
    orders = pd.DataFrame({"Customer No": ids[np.concatenate(buyers)], "order_date": _dates(days)})
    orders["amount"] = rng.gamma(6, MEAN_ORDER / 6, len(orders)).round(2)
    refunds = orders[rng.random(len(orders)) < REFUNDED]
    guests = orders.head(250).assign(**{"Customer No": None})
    orders = pd.concat([orders, refunds.assign(amount=-refunds.amount), guests]).sort_values(
        "order_date", kind="stable"
    )
    orders.insert(0, "order_id", 500_001 + np.arange(len(orders)))
    customers = people[["age", "region", "loyalty_tier", "channel", "favourite_category"]]
    return [
        pd.concat([pd.Series(ids, name="customer_id"), customers], axis=1),
        pd.DataFrame({"recipient": np.char.lower(ids), "sent_on": _dates(start)})[sent].sort_values(
            "sent_on", kind="stable"
        ),
        orders,
    ]


def staff_dates(rng: np.random.Generator, rows: int = 4_000) -> pd.DataFrame:
    """Those employed on the first day. Courses run for three months, and the records for eighteen."""
    staff = draw_employees(rng, rows)
    new = staff.tenure_years < 3
    rate = np.where(new, 0.4, 0.14) * np.exp((60 - staff.engagement) / 60) / 365
    booked = np.where(rng.random(rows) < 0.2 + staff.engagement / 220, rng.integers(12, 90, rows), np.inf)
    untreated = rng.exponential(1 / rate)
    took = booked < untreated
    course = np.where(took, booked, np.nan)
    left = np.where(took, course + (untreated - course) / np.where(new, *HAZARD_RATIOS), untreated)
    return staff[["department", "site", "job_level", "engagement"]].assign(
        employee_id=[f"E{number:05d}" for number in 1000 + rng.integers(1, 6, rows).cumsum()],
        hired_on=_dates(-(365.25 * staff.tenure_years).round().to_numpy() + rng.integers(-15, 15, rows)),
        course_on=_dates(course),
        left_on=_dates(np.where(left < 546, np.floor(left), np.nan)),
    )[["employee_id", "hired_on", "department", "site", "job_level", "engagement", "course_on", "left_on"]]


def _dates(days: np.ndarray) -> pd.DatetimeIndex:
    return FIRST_DAY + pd.to_timedelta(days, unit="D")
