"""Simulated customers of a shop, and randomised campaigns sent to them."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from liftscope.simulate.simulated import Simulated, assemble, choose, draw_labels, under

REGIONS = {"North": 0.22, "South": 0.27, "East": 0.16, "West": 0.2, "Central": 0.15}
CATEGORIES = {
    "Clothing": 0.34,
    "Home": 0.24,
    "Beauty": 0.16,
    "Electronics": 0.12,
    "Sport": 0.09,
    "Toys": 0.05,
}
TIERS = np.array(["Basic", "Silver", "Gold"])


def campaign(
    rows: int = 30_000,
    *,
    effect: str = "step",
    share: float = 0.5,
    arms: int = 2,
    outcome: str = "bought",
    seed: int = 0,
) -> Simulated:
    """About a tenth buy, and an e-mail adds a few points.

    `effect` is constant, step, smooth or mixed. `share` get a message and the rest are the control. With
    `arms=3` half of the messages are a voucher, which does part of what the e-mail does and also draws
    bargain hunters. `outcome` is bought (0 or 1) or spend (mostly zero, and skewed).
    """
    if arms not in (2, 3):
        raise ValueError(f"A campaign has 2 or 3 arms, not {arms}.")
    rng = np.random.default_rng(seed)
    people = draw_customers(rng, rows)
    usual = usual_chance(people)
    lift = choose({"constant": _constant, "step": _step, "smooth": _smooth, "mixed": _mixed}, effect)
    email = lift(people, usual)
    bargain = 0.02 if effect == "constant" else 0.07 * people.discount_share.to_numpy()
    chances = np.column_stack([usual, usual + email, usual + 0.6 * email + bargain])
    chances = chances[:, :arms].clip(0.001, 0.999)
    assigned = rng.choice(arms, size=rows, p=[1 - share, *[share / (arms - 1)] * (arms - 1)])
    bought = (rng.random(rows) < under(assigned, chances)).astype(int)

    basket = 9 * np.sqrt(people.average_order.to_numpy())
    spend = (bought * basket * rng.lognormal(-0.32, 0.8, rows)).round(2)  # the log-normal's mean is 1
    outcomes = {"bought": (chances, bought), "spend": (chances * basket[:, None], spend)}
    means, observed = choose(outcomes, outcome)
    labels = ("no message", "email", "voucher")[:arms]
    return assemble(
        people, assigned, means, observed, randomized=True, arms=labels, treatment="message", outcome=outcome
    )


def draw_customers(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    """Recency, frequency and spend are skewed, and correlated through a latent activity."""
    activity = rng.standard_normal(rows)
    recency = np.ceil(rng.gamma(1.4, 65 * np.exp(-0.55 * activity))).clip(max=730)
    orders = (recency <= 365) * (1 + rng.poisson(np.exp(0.5 + 0.8 * activity)))
    average_order = rng.lognormal(3.9, 0.6, rows).round(2)
    spend = (orders * average_order * rng.lognormal(0, 0.15, rows)).round(2)
    age = (18 + 62 * rng.beta(2, 3, rows)).round()
    return pd.DataFrame(
        {
            "days_since_order": recency.astype(int),
            "orders_last_year": orders,
            "spend_last_year": spend,
            "average_order": average_order,
            "months_as_customer": np.ceil(recency / 30 + rng.gamma(1.5, 18, rows)).astype(int),
            "open_rate": expit(-1.1 + 0.4 * activity + rng.normal(0, 1.1, rows)).round(2),
            "discount_share": rng.beta(0.8, 2, rows).round(2),
            "age": age.astype(int),
            "has_app": (rng.random(rows) < expit(0.8 + 0.5 * activity - 0.035 * age)).astype(int),
            "loyalty_tier": TIERS[np.digitize(spend * rng.lognormal(0, 0.4, rows), [200, 550])],
            "channel": draw_labels(rng, rows, {"Web": 0.52, "Store": 0.3, "Both": 0.18}),
            "favourite_category": draw_labels(rng, rows, CATEGORIES),
            "region": draw_labels(rng, rows, REGIONS),
        }
    )


def usual_chance(people: pd.DataFrame) -> np.ndarray:
    """The chance of buying with no message."""
    by_category = {"Beauty": 0.25, "Electronics": -0.35, "Toys": -0.2}
    log_odds = (
        -2.1
        - 0.3 * np.log1p(people.days_since_order / 7)
        + 0.38 * np.log1p(people.orders_last_year)
        + 0.5 * (people.open_rate - 0.3)
        + 0.25 * people.has_app
        + 0.3 * (people.loyalty_tier == "Gold")
        + 0.2 * (people.channel == "Both")
        - 0.3 * ((people.months_as_customer < 6) & (people.orders_last_year <= 1))
        - ((people.age - 42) / 35) ** 2
        + people.favourite_category.map(by_category).fillna(0)
    )
    return expit(log_odds.to_numpy(float))


def _constant(people: pd.DataFrame, usual: np.ndarray) -> np.ndarray:
    return np.full(len(people), 0.025)


def _step(people: pd.DataFrame, usual: np.ndarray) -> np.ndarray:
    drifting = people.days_since_order.between(60, 240) & (people.channel != "Store")
    return (0.01 + 0.055 * drifting - 0.03 * (people.loyalty_tier == "Gold")).to_numpy()


def _smooth(people: pd.DataFrame, usual: np.ndarray) -> np.ndarray:
    """Acts on the odds, so it is larger for those who were likelier to buy anyway."""
    log_odds = 0.9 * people.open_rate + 0.4 * people.discount_share - 0.08 * np.log1p(people.orders_last_year)
    return expit(logit(usual) + log_odds.to_numpy()) - usual


def _mixed(people: pd.DataFrame, usual: np.ndarray) -> np.ndarray:
    on_theme = people.favourite_category.isin(["Clothing", "Beauty"])
    reachable = np.sqrt(people.open_rate) * np.exp(-people.days_since_order / 300)
    return (reachable * (0.03 + 0.09 * on_theme)).to_numpy()
