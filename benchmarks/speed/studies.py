"""The simulated tables that are timed, and the files that one run's parts share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from liftscope.simulate import trial

PILOT_ROWS, SITES = 200, 4
LIGHT_ROWS = 100_000


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int = 30
    categories: int = 0  # of the last column, if any

    def __str__(self) -> str:
        return f"{self.rows:,} × {self.columns}" + f", {self.categories:,} categories" * bool(self.categories)

    @property
    def roles(self) -> dict[str, Any]:
        features = [f"x{number}" for number in range(1, self.columns + 1)]
        named = {"treatment": "treatment", "control": "control", "outcome": "outcome", "id": "id"}
        return named | {"features": features}

    def table(self, *, size: float = 0.5, seed: int = 0) -> pd.DataFrame:
        """The effect is a step in x1. `site` divides the rows into a pilot and its earlier studies."""
        table = trial(self.rows, columns=self.columns, effect="step", size=size, seed=seed).table.round(4)
        number = pd.Series(np.arange(self.rows))
        more = {
            "id": "C" + number.astype(str),
            "site": ("site " + (number % SITES).astype(str)).where(number >= PILOT_ROWS, "pilot"),
        }
        if self.categories:
            stores = pd.Series(np.random.default_rng(seed).integers(self.categories, size=self.rows))
            table[f"x{self.columns}"] = "store " + stores.astype(str)
        return pd.concat([table.rename(columns={"arm": "treatment"}), pd.DataFrame(more)], axis=1)


@dataclass(frozen=True)
class Run:
    """What a run was asked for. `folder` is temporary."""

    shapes: tuple[Shape, ...]  # the plain ones first, from small to large
    methods: tuple[str, ...]
    folder: Path
    data: Path | None
    peers: str | None
    analyses: int
    full: bool

    @property
    def plain(self) -> list[Shape]:
        return [shape for shape in self.shapes if shape == Shape(shape.rows)]

    def in_full(self, shape: Shape) -> bool:
        """Whether to fit this table by every method and through every way in, which takes minutes."""
        return self.full or (shape in self.plain and shape.rows <= LIGHT_ROWS)

    def path(self, shape: Shape, ending: str) -> Path:
        return self.folder / f"{shape.rows}_{shape.columns}_{shape.categories}{ending}"

    def csv(self, shape: Shape, **options: Any) -> Path:
        path = self.path(shape, "".join(f"_{value}" for value in options.values()) + ".csv")
        if not path.exists():
            duckdb.from_df(shape.table(**options)).write_csv(str(path))
        return path
