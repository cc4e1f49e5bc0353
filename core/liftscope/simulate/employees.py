"""Simulated employees who choose for themselves whether to take a course."""

import numpy as np
import pandas as pd
from scipy.special import expit

from liftscope.simulate.simulated import (
    Simulated,
    assemble,
    choose,
    draw_labels,
    probabilities_averaging,
    under,
)

DEPARTMENTS = {
    "Operations": 0.28,
    "Sales": 0.24,
    "Support": 0.2,
    "Engineering": 0.15,
    "Finance": 0.08,
    "Marketing": 0.05,
}
SITES = {"Leeds": 0.35, "Bristol": 0.25, "Glasgow": 0.2, "Cardiff": 0.12, "Belfast": 0.08}
LEVELS = np.array(["Junior", "Intermediate", "Senior", "Lead"])


def workforce(rows: int = 2500, *, effect: str = "step", share: float = 0.4, seed: int = 0) -> Simulated:
    """`effect` is constant, step, smooth or mixed; `share` take the course. The noise is about 1."""
    rng = np.random.default_rng(seed)
    staff = draw_employees(rng, rows)
    gain = choose({"constant": _constant, "step": _step, "smooth": _smooth, "mixed": _mixed}, effect)(staff)
    baseline = usual_productivity(staff)
    means = np.column_stack([baseline, baseline + gain])
    assigned = (rng.random(rows) < probabilities_averaging(share, keenness(staff))).astype(int)
    # Heavier tails than the normal, and newcomers vary more.
    noise = rng.standard_t(8, rows) * np.where(staff.tenure_years < 2, 1.05, 0.8)
    return assemble(
        staff,
        assigned,
        means,
        under(assigned, means) + noise,
        arms=("untrained", "trained"),
        randomized=False,
        treatment="training",
        outcome="productivity",
    )


def draw_employees(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    """Age, tenure, level and pay are correlated, as are rating, engagement and courses."""
    drive = rng.standard_normal(rows)
    age = (20 + 45 * rng.beta(2, 2.8, rows)).round()
    tenure = ((age - 19) * rng.beta(1.1, 3.2, rows) + 0.1).round(1)
    level = np.digitize(np.log1p(tenure) + 0.2 * drive + rng.normal(0, 0.6, rows), [1.2, 2.1, 2.9])
    department = draw_labels(rng, rows, DEPARTMENTS)
    part_time = rng.random(rows) < np.where(department == "Support", 0.3, 0.12)
    pay = 27_000 * np.exp(0.24 * level + 0.25 * (department == "Engineering") + rng.normal(0, 0.12, rows))
    return pd.DataFrame(
        {
            "age": age.astype(int),
            "sex": draw_labels(rng, rows, {"Female": 0.48, "Male": 0.52}),
            "department": department,
            "site": draw_labels(rng, rows, SITES),
            "job_level": LEVELS[level],
            "education": draw_labels(rng, rows, {"School": 0.35, "Degree": 0.48, "Postgraduate": 0.17}),
            "contract": np.where(part_time, "Part-time", "Full-time"),
            "tenure_years": tenure,
            "salary": pay.round(-2).astype(int),
            "last_rating": (3.2 + 0.6 * drive + rng.normal(0, 0.6, rows)).round().clip(1, 5).astype(int),
            "engagement": (100 * expit(0.7 + 0.45 * drive + rng.normal(0, 0.6, rows))).round().astype(int),
            "earlier_courses": rng.poisson(np.exp(0.3 * drive) * np.sqrt(tenure) * 0.6),
            "commute_km": rng.lognormal(2.3, 0.8, rows).round(1),
            "team_size": 3 + rng.poisson(6, rows),
        }
    )


def usual_productivity(staff: pd.DataFrame) -> np.ndarray:
    by_department = {"Sales": 0.4, "Engineering": 0.6, "Support": -0.4, "Finance": 0.1}
    by_level = dict(zip(LEVELS, [-0.4, 0.0, 0.4, 0.5], strict=True))
    return (
        9
        + 1.2 * (1 - np.exp(-staff.tenure_years / 3))
        + 0.55 * (staff.last_rating - 3)
        + 0.02 * (staff.engagement - 65)
        + staff.department.map(by_department).fillna(0)
        + staff.job_level.map(by_level)
        - 0.5 * (staff.contract == "Part-time")
        - 0.35 * (staff.commute_km > 30)
        - 0.5 * ((staff.engagement < 45) & (staff.tenure_years > 5))
        + 0.3 * (staff.site == "Bristol")
    ).to_numpy(float)


def keenness(staff: pd.DataFrame) -> np.ndarray:
    """Log-odds of enrolling, up to a constant: those who already do well are keener."""
    return (
        0.8 * (staff.last_rating >= 4)
        + 0.025 * staff.engagement
        + 0.2 * staff.earlier_courses.clip(upper=4)
        - 0.02 * staff.age
        + 0.5 * staff.department.isin(["Sales", "Engineering"])
        - 0.7 * (staff.contract == "Part-time")
        - 0.4 * (staff.commute_km > 30)
    ).to_numpy(float)


def _constant(staff: pd.DataFrame) -> np.ndarray:
    return np.full(len(staff), 0.5)


def _step(staff: pd.DataFrame) -> np.ndarray:
    faces_customers = staff.department.isin(["Sales", "Support"])
    return (
        0.1 + 0.8 * (staff.tenure_years < 3) + 0.5 * (faces_customers & (staff.last_rating <= 3))
    ).to_numpy()


def _smooth(staff: pd.DataFrame) -> np.ndarray:
    room_to_learn = 0.3 + 1.4 * np.exp(-staff.tenure_years / 5)
    return (room_to_learn * expit((staff.engagement - 60) / 12) - 0.01 * (staff.age - 38)).to_numpy()


def _mixed(staff: pd.DataFrame) -> np.ndarray:
    return (
        0.4
        + 0.6 * (staff.job_level == "Junior")
        + 0.018 * (staff.engagement - 65)
        - 0.4 * (staff.department == "Operations")
    ).to_numpy()
