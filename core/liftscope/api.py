"""The two ways to an Analysis from Python: `analyze` and `load`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from liftscope.analysis import OBJECTS, Analysis, run_with
from liftscope.errors import InputError
from liftscope.io.atomic import Place
from liftscope.io.names import quoted_list
from liftscope.io.provenance import record_of, recorded
from liftscope.persistence import saving
from liftscope.progress import Progress
from liftscope.spec import ANSWERS, AnalysisSpec, Label
from liftscope.study.inputs import Inputs


def analyze(
    table: pd.DataFrame,
    *,
    treatment: str,
    control: Label = None,
    outcome: str,
    features: Sequence[str] | None = None,
    method: str = "auto",
    base: Any = "boosting",
    randomized: bool = False,
    cluster: str | None = None,
    id: str | None = None,
    seed: int = 0,
    success: Label = None,
    higher_is_better: bool | None = None,
    unit: str = "",
    barred: Sequence[str] | None = None,
    blank_outcome: Literal["zero", "unknown"] | None = None,
    blank_treatment: Literal["control", "unknown"] | None = None,
    shares: Mapping[Label, float] | None = None,
    propensity: Mapping[Label, str] | str | None = None,
    weights: str | None = None,
    time: str | None = None,
    start: Any = None,
    landmark: int | None = None,
    days: int | None = None,
    until: Any = None,
    alpha: float = 0.0,
    sources: Any = None,
    recipe: Literal["blend", "closest"] = "blend",
    source: str | None = None,
    progress: Progress | None = None,
    **answers: Any,
) -> Analysis:
    """Estimate each arm's effect against control, on average and for each row, with the evidence for it.

    docs/python.md describes the arguments, and the `answers` to questions. Every refusal is an InputError.
    """
    arguments, inputs = dict(locals()), Inputs()
    if unknown := arguments.pop("answers").keys() - set(ANSWERS):
        raise InputError(f"There is no argument {quoted_list(sorted(unknown))}.")
    objects = {name: arguments.pop(name) for name in OBJECTS}
    spec = AnalysisSpec(table=inputs.add_table(arguments.pop("table"))).with_arguments(**arguments, **answers)
    return run_with(spec, inputs, **objects)


def load(file: Place) -> Analysis:
    """Open what `Analysis.save` wrote, from a path or an open file. No code in the file is ever run."""
    contents = saving.load(file, holds="analysis")
    if (among := contents["among"]) is not None:
        contents["among"] = recorded(among, record_of(among), contents["spec"].among)
    return Analysis(_latest={"decisions": (None, contents.pop("decisions"))}, **contents)
