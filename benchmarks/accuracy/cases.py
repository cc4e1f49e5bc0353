"""The studies of the accuracy benchmark. Tune on one set of draws and report on the other."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.accuracy import shapes
from liftscope.simulate import Simulated, campaign, nie_wager, workforce

TEST_ROWS = 5000
SHAPES = ("constant", "step", "smooth")


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    train: pd.DataFrame
    roles: dict[str, Any]
    test: pd.DataFrame  # features only
    effects: pd.DataFrame  # the truth for the test rows

    def error(self, predicted: pd.DataFrame | np.ndarray) -> float:
        """Root PEHE, over all arms."""
        if isinstance(predicted, pd.DataFrame):
            predicted = predicted[self.effects.columns].to_numpy()
        return float(np.sqrt(np.mean((predicted.reshape(self.effects.shape) - self.effects.to_numpy()) ** 2)))


@dataclass(frozen=True)
class SimulatedFamily:
    rows: int | dict[str, int]  # or for each design
    draws: int
    designs: dict[str, Callable[..., Simulated]]


SIMULATED = {
    "nie-wager": SimulatedFamily(2000, 2, {setup: partial(nie_wager, setup) for setup in "ABCD"}),
    "workforce": SimulatedFamily(
        2500,
        2,
        {shape: partial(workforce, effect=shape) for shape in SHAPES}
        | {"unequal": partial(workforce, effect="mixed", share=0.1)},
    ),
    "campaigns": SimulatedFamily(
        30_000,
        2,
        {shape: partial(campaign, effect=shape) for shape in SHAPES}
        | {"unequal": partial(campaign, effect="mixed", share=0.9)},
    ),
    # These two have different units, so they cannot share a mean error.
    "three-arms": SimulatedFamily(
        30_000,
        1,
        {shape: partial(campaign, effect=shape, arms=3, share=2 / 3) for shape in ("step", "mixed")},
    ),
    "spend": SimulatedFamily(
        30_000, 1, {shape: partial(campaign, effect=shape, outcome="spend") for shape in ("step", "smooth")}
    ),
    **{
        family: SimulatedFamily(
            {name: one[0] for name, one in own.items()}, draws, {name: one[1] for name, one in own.items()}
        )
        for family, draws, own in (("shapes", 1, shapes.SHAPES), ("unseen-shapes", 2, shapes.UNSEEN_SHAPES))
    },
}
PUBLIC = ("ihdp", "acic", "psid", "cps")
MIXED_UNITS = ("shapes", "unseen-shapes")  # so their cases are compared one by one
FAMILIES = (*PUBLIC, *SIMULATED)


def cases(draws: str = "tune", families: Iterable[str] = FAMILIES, data: Path | str = ".") -> Iterator[Case]:
    """`draws` is tune or report; `data` is the folder that holds ihdp/, acic2016/ and realcause/."""
    for family in families:
        if family == "ihdp":
            yield from _ihdp(Path(data) / "ihdp", draws)
        elif family == "acic":
            yield from _acic(Path(data) / "acic2016", draws)
        elif family in PUBLIC:
            yield from _realcause(Path(data) / "realcause", family, draws)
        elif draws == "report" or not family.startswith("unseen"):
            yield from _simulated(family, draws)


def _simulated(family: str, draws: str) -> Iterator[Case]:
    plan = SIMULATED[family]
    for draw in range(1, plan.draws + 1):
        for design, generate in plan.designs.items():
            name, rows = f"{design}-{draw}", plan.rows if isinstance(plan.rows, int) else plan.rows[design]
            study = generate(rows + TEST_ROWS, seed=crc32(f"{draws}/{family}/{name}".encode()))
            yield _hold_out(family, name, study, np.arange(rows, rows + TEST_ROWS))


def _ihdp(folder: Path, draws: str) -> Iterator[Case]:
    standard = pd.read_csv(folder / "test_rows.csv").groupby("replication")["row"]
    features = [f"x{j}" for j in range(1, 26)]
    for number in range(1, 11) if draws == "report" else (2, 4, 6, 9):
        columns = ["arm", "y", "counterfactual", "mu0", "mu1", *features]
        file = pd.read_csv(folder / f"ihdp_npci_{number}.csv", names=columns)
        held_out = standard.get_group(number).to_numpy()
        if draws != "report":
            held_out = np.random.default_rng(number).choice(
                file.index.difference(held_out), 75, replace=False
            )
        study = _public(file[features], file.arm, file.y, file.mu1 - file.mu0)
        yield _hold_out("ihdp", str(number), study, held_out)


def _acic(folder: Path, draws: str) -> Iterator[Case]:
    features = pd.read_csv(folder / "x.csv")
    for number in range(1, 6) if draws == "report" else (1, 2, 4):
        file = pd.read_csv(folder / f"zymu_{number}.csv")
        tenths = np.array_split(np.random.default_rng(number).permutation(len(file)), 10)
        study = _public(features, file.z, file.y1.where(file.z == 1, file.y0), file.mu1 - file.mu0)
        yield _hold_out("acic", str(number), study, tenths[0 if draws == "report" else 1])


def _realcause(folder: Path, family: str, draws: str) -> Iterator[Case]:
    for path in sorted(folder.glob(f"{family}_*.csv.gz"))[: None if draws == "report" else 2]:
        file, name = pd.read_csv(path), path.name.split(".")[0].removeprefix(f"{family}_")
        tenths = np.array_split(np.random.default_rng(int(name)).permutation(len(file)), 10)
        study = _public(file.iloc[:, :8], file.t, file.y, file.ite)
        yield _hold_out(family, name, study, tenths[0 if draws == "report" else 1])


def _public(features: pd.DataFrame, treated: pd.Series, outcome: pd.Series, effect: pd.Series) -> Simulated:
    table = features.assign(arm=np.where(treated == 1, "treated", "control"), outcome=outcome)
    roles = {
        "treatment": "arm",
        "control": "control",
        "outcome": "outcome",
        "features": list(features.columns),
        "randomized": False,
    }
    return Simulated(table, roles, effect.to_frame("treated"))


def _hold_out(family: str, name: str, study: Simulated, rows: np.ndarray) -> Case:
    test = study.table.loc[rows, study.roles["features"]]
    return Case(family, name, study.table.drop(index=rows), study.roles, test, study.effects.loc[rows])
