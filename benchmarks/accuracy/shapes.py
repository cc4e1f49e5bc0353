"""Simulated tables as they come. The first set is for tuning; the second is run only to report."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, ndtr

from liftscope.simulate import Simulated
from liftscope.simulate.customers import draw_customers
from liftscope.simulate.employees import draw_employees
from liftscope.simulate.simulated import assemble, numbered, under

Drawn = tuple[pd.DataFrame, np.ndarray, np.ndarray]  # features; each arm's mean, and outcome, as (rows, 2)
ARM = np.array([0, 1])


def _study(
    shape: Callable[[Generator, int], Drawn], chosen_by: str | None, rows: int, *, seed: int
) -> Simulated:
    rng = np.random.default_rng(seed)
    features, means, outcomes = shape(rng, rows)
    chance = 0.5 if chosen_by is None else expit(0.6 * _z(features[chosen_by]).clip(-2, 2)[:, 0] - 0.3)
    arm = (rng.random(rows) < chance).astype(int)
    return assemble(features, arm, means, under(arm, outcomes), randomized=chosen_by is None)


def _z(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float)[:, None]
    return (values - values.mean()) / values.std()


def _normal(rng: Generator, rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Also as (columns, rows, 1), so that a column broadcasts over the arms."""
    x = rng.normal(size=(rows, columns))
    return numbered(x), x.T[..., None]


def many_stores(rng: Generator, rows: int) -> Drawn:
    (table, x), store = _normal(rng, rows, 6), rng.integers(150, size=rows)
    level, gain = rng.normal(size=(2, 150, 1))[:, store]
    means = level + x[0] + 0.5 * np.abs(x[1]) + ARM * (0.5 + 0.4 * gain + 0.2 * x[0])
    return table.assign(store=[f"S{one}" for one in store]), means, means + rng.normal(size=(rows, 1))


def long_tailed_spend(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 8)
    chance = expit(-2.3 + 0.6 * x[0] - 0.4 * x[1] + 0.2 * x[4] + ARM * (0.25 + 0.3 * (x[2] > 0)))
    amount = np.exp(4 + 0.4 * x[0] + 0.3 * x[3] + 0.05 * ARM)
    return (
        table,
        chance * amount,
        (rng.random((rows, 1)) < chance) * amount * rng.lognormal(-0.6, 1.2**0.5, (rows, 1)),
    )


def heavy_tails(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 8)
    means = x[0] + np.sin(x[1]) + ARM * (0.3 + 0.45 * (x[2] > 0.3) + 0.18 * x[3])
    return table, means, means + rng.standard_t(2.1, (rows, 1))


def rare_conversion(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 10)
    chance = expit(-4.35 + 0.6 * x[0] - 0.4 * x[1] + 0.25 * x[2] + 0.15 * x[3] + ARM * (0.3 + 0.15 * x[4]))
    return table, chance, 1 * (rng.random((rows, 1)) < chance)


def three_conditions(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 12)
    x[:5] = 0.75 * rng.normal(size=(rows, 1)) + 0.66 * x[:5]
    table = numbered(x[..., 0].T)
    means = x[0] + 0.5 * x[6] ** 2 + ARM * 1.5 * ((x[:5].mean(axis=0) > -0.2) & (x[5] > -0.4) & (x[6] < 0.5))
    return table, means, means + rng.normal(size=(rows, 1))


def wide_and_short(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 120)
    means = x[0] + 0.7 * x[1] - 0.5 * x[2] + 0.3 * x[3:8].sum(axis=0) + ARM * (0.5 + 0.6 * x[0] - 0.5 * x[9])
    return table, means, means + rng.normal(size=(rows, 1))


def visits(rng: Generator, rows: int) -> Drawn:
    table, x = _normal(rng, rows, 8)
    rate = np.exp(0.2 + 0.5 * x[0] + 0.3 * x[1] - 0.2 * (x[2] > 0) + ARM * (0.2 + 0.12 * x[3]))
    return table, rate, rng.poisson(rate * rng.gamma(3, 1 / 3, (rows, 1)))


def _is(rows: pd.Series) -> np.ndarray:
    return rows.to_numpy(float)[:, None]


def teams_of_unequal_size(rng: Generator, rows: int) -> Drawn:
    staff, sizes = draw_employees(rng, rows), rng.lognormal(0, 0.8, 70)
    team = rng.choice(70, rows, p=sizes / sizes.sum())
    gain = 3 * rng.standard_t(4, (70, 1))[team] + 2 * _is(staff.tenure_years < 3)
    means = 60 + 3 * rng.normal(size=(70, 1))[team] + 4 * _z(staff.last_rating) + ARM * (2 + gain)
    return staff.assign(team=[f"T{one}" for one in team]), means, means + rng.normal(0, 7, (rows, 1))


def baskets_that_shrink(rng: Generator, rows: int) -> Drawn:
    """The offer adds buyers among the lapsed, and lowers what web customers spend. Amounts are Pareto."""
    people = draw_customers(rng, rows)
    chance = (
        0.06
        + 0.2 * expit(2 * _z(np.log1p(people.orders_last_year)))
        + ARM * (0.01 + 0.07 * _is(people.days_since_order > 90))
    )
    amount = 1.4 * _is(people.average_order) ** 0.9 * (1 - 0.15 * ARM * _is(people.channel == "Web"))
    return (
        people,
        chance * amount,
        (rng.random((rows, 1)) < chance) * amount * 1.3 * rng.pareto(2.3, (rows, 1)),
    )


def typing_errors(rng: Generator, rows: int) -> Drawn:
    staff = draw_employees(rng, rows)
    gain = 4 * np.exp(-_is(staff.tenure_years) / 4) + 1.5 * _is(staff.department == "Sales")
    means = 50 + 3 * _z(staff.engagement) + 2 * _z(staff.salary) + ARM * gain
    return staff, means, means + rng.normal(0, np.where(rng.random((rows, 1)) < 0.04, 45, 4))


def rare_sign_ups(rng: Generator, rows: int) -> Drawn:
    """A probit, with an effect in one group."""
    people = draw_customers(rng, rows)
    index = -2.05 + 0.2 * _z(people.open_rate) + 0.15 * _z(np.log1p(people.orders_last_year))
    chance = ndtr(index + ARM * (0.05 + 0.22 * _is(people.has_app == 1)))
    return people, chance, 1 * (rng.random((rows, 1)) < chance)


def engaged_and_away(rng: Generator, rows: int) -> Drawn:
    people = draw_customers(rng, rows)
    active = _z(np.log1p(people.spend_last_year)) + _z(np.log1p(people.orders_last_year))
    responds = (active > 0) * _is(people.age < 50) * _is(people.channel != "Store")
    means = 20 + 2 * active + 3 * _z(people.open_rate) + ARM * (1 + 6 * responds)
    return people, means, means + rng.normal(0, 5, (rows, 1))


def survey_items(rng: Generator, rows: int) -> Drawn:
    """Sixty ratings of four traits."""
    traits = rng.normal(size=(rows, 4))
    items = (3 + traits[:, np.arange(60) % 4] + rng.normal(size=(rows, 60))).round().clip(1, 5)
    means = traits[:, :1] + 0.5 * traits[:, 1:2] + ARM * (0.4 + 0.6 * traits[:, 2:3])
    return numbered(items), means, means + rng.normal(size=(rows, 1))


def sick_days(rng: Generator, rows: int) -> Drawn:
    staff = draw_employees(rng, rows)
    rate = np.exp(
        1.2
        - 0.35 * _z(staff.engagement)
        + 0.25 * _z(staff.age)
        - ARM * (0.1 + 0.3 * _is(staff.commute_km > 15))
    )
    return staff, rate, rng.negative_binomial(1.2, 1.2 / (1.2 + rate))


# Each design's rows, and its study.
SHAPES = {
    "stores": (9_000, partial(_study, many_stores, None)),
    "spend": (15_000, partial(_study, long_tailed_spend, None)),
    "heavy-tails": (5_000, partial(_study, heavy_tails, None)),
    "rare": (20_000, partial(_study, rare_conversion, None)),
    "three-conditions": (6_000, partial(_study, three_conditions, None)),
    "wide": (500, partial(_study, wide_and_short, None)),
    "counts": (5_000, partial(_study, visits, None)),
}
UNSEEN_SHAPES = {
    "teams": (4_000, partial(_study, teams_of_unequal_size, "engagement")),
    "baskets": (12_000, partial(_study, baskets_that_shrink, None)),
    "typing-errors": (2_500, partial(_study, typing_errors, "last_rating")),
    "sign-ups": (16_000, partial(_study, rare_sign_ups, None)),
    "engaged": (4_000, partial(_study, engaged_and_away, "open_rate")),
    "survey": (700, partial(_study, survey_items, None)),
    "sick-days": (6_000, partial(_study, sick_days, "age")),
}
