"""The steps of a transfer: match the sources, borrow from them, and weigh what that was worth."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from liftscope.data.names import listed, match_column
from liftscope.errors import InputError
from liftscope.evidence.checks import SEVERITIES, Check
from liftscope.evidence.fitting import Groundwork, conclude
from liftscope.evidence.result import Result, Settings
from liftscope.learners.parallel import together
from liftscope.progress import Tracker
from liftscope.transfer.alike import Alike, answer_if_alike, close_studies
from liftscope.transfer.borrowing import Borrowing, as_fit, borrow
from liftscope.transfer.gains import HeldOutFit, Rival, agreement, compare, effect_losses, held_out_fit
from liftscope.transfer.matching import TARGET, Match, match_target
from liftscope.transfer.pooled import pooled_outcomes
from liftscope.transfer.record import Transfer
from liftscope.transfer.sources import PROBE_ROWS, Sources
from liftscope.transfer.tables import Note
from liftscope.transfer.tuning import MOST_ROWS

RECIPES = ("blend", "closest")


def check_request(sources: object, recipe: str, picked: str | None) -> str | None:
    """Refuses before any work is done. Returns the picked source as the sources spell it."""
    if not isinstance(sources, Sources):
        raise InputError("Transfer needs earlier studies: pass sources=liftscope.fit_sources(...).")
    if recipe not in RECIPES:
        raise InputError(f"Unknown recipe '{recipe}'. Choose one of {listed(RECIPES)}.")
    if picked is not None and match_column(sources.studies, picked) is None:
        reasons = [note.message for note in sources.notes if note.set_aside and note.study == picked]
        raise InputError(
            " ".join([*reasons, f"There is no source '{picked}'. Pick one of {listed(sources.studies)}."])
        )
    return None if picked is None else match_column(sources.studies, picked)


def fit_transfer(
    ground: Groundwork, settings: Settings, sources: Sources, recipe: str, picked: str | None, track: Tracker
) -> tuple[Result, Transfer]:
    study, task = ground.study, replace(ground.task, track=track)
    track.part(0, "Measuring task affinity")(0)
    everyone = match_target(sources, study)
    match = everyone.only(picked)
    found = borrow(task.part(0.55), study.arm, ground.nuisance, sources, match, settings.alpha)
    bench, used = found.bench, found.by(recipe)
    result = conclude(ground, settings, match.encoding, used.effects, bench.held_out(used.effects))

    effects = everyone.effects(sources.network, study)
    rivals: dict[Rival, HeldOutFit] = {
        "alone": held_out_fit(bench, found.alone),
        "untouched": held_out_fit(bench, as_fit(found.lent.closest)),
    }

    def pool() -> None:
        if sources.rows is not None:
            part = task.part(0.2, "Training on all rows pooled")
            pooled = pooled_outcomes(part, study, sources, everyone)
            rivals["pooled"] = pooled, pooled[:, 1:] - pooled[:, :1]

    def weigh() -> Alike | str:
        part = track.part(0.25, "Weighing the close studies")
        return _second_answer(result, sources, match, found, effects, part)

    jobs: list[Callable[[], Alike | str | None]] = [pool, weigh]
    second, names = together(*jobs)[1], [*effects, TARGET]
    transfer = Transfer(
        sources=sources,
        recipe=recipe,
        picked=picked,
        size=len(match.probed),
        feed=match.feed,
        profile=match.profile,
        distances=everyone.distances,
        shares=pd.DataFrame(used.credit.T, list(match.heads), ["untouched", "fine_tuned"]),
        gains=compare(bench, found.blended, used, rivals),
        agreement=pd.DataFrame(agreement(np.array([*effects.values(), rivals["alone"][1]])), names, names),
        alike=second if isinstance(second, Alike) else None,
        no_second_answer=second if isinstance(second, str) else "",
        notes=(*sources.notes, *match.notes, *_sampling_notes(len(study.y))),
    )
    checks = sorted([*result.checks, *_checks(transfer)], key=lambda check: SEVERITIES.index(check.severity))
    return replace(result, checks=tuple(checks)), transfer


def _second_answer(
    result: Result,
    sources: Sources,
    match: Match,
    found: Borrowing,
    effects: dict[str, np.ndarray],
    track: Tracker,
) -> Alike | str:
    """Or the reason why there is none."""
    if sources.rows is None:
        return "It needs the earlier studies' rows, and they were saved without them."
    losses = {
        name: effect_losses(found.bench, found.blended, effects[name])
        for name, distance in match.distances.items()
        if not distance.swapped
    }
    if not losses:
        return "The earlier studies fit only with their arms exchanged. Check the labels first."
    try:
        return answer_if_alike(
            result, sources, match.feed, close_studies(losses, len(result.design.arms)), effects, track
        )
    except InputError as error:
        return f"The close studies' own rows give no answer. {error}"


def _sampling_notes(size: int) -> list[Note]:
    uses = [(PROBE_ROWS, "its distances were measured on"), (MOST_ROWS, "each fine-tuning used at most")]
    sampled = " and ".join(f"{use} {most:,}" for most, use in uses if size > most)
    return [Note(TARGET, f"{TARGET} has {size:,} rows; {sampled}, drawn at random.")] if sampled else []


def _checks(transfer: Transfer) -> list[Check]:
    checks = [
        Check(
            "arms_exchanged",
            "caution",
            f"{name} fits clearly better with its arms exchanged, so it was used that way.",
            distance.value,
            "Check which label is the control, in that study and in the target.",
        )
        for name, distance in transfer.distances.items()
        if distance.swapped
    ]
    gain = transfer.gains["alone"]
    if "worse" in (gain.on_effects, gain.on_outcomes):
        message = "Transfer predicts held-out rows worse than the target's own rows do."
        step = "Use the blend of all sources, or another method."
        checks.append(Check("borrowing_hurts", "problem", message, gain.outcomes.estimate, step))
    return checks
