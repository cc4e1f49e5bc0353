"""The steps of a transfer: match the sources, borrow from them, and weigh what that was worth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from liftscope.data.names import listed, match_column
from liftscope.errors import InputError
from liftscope.evidence.checks import SEVERITIES, Check
from liftscope.evidence.fitting import Groundwork, conclude
from liftscope.evidence.result import Result, Settings
from liftscope.learners.models import HeldOut
from liftscope.learners.parallel import together
from liftscope.learners.task import Task
from liftscope.progress import Tracker
from liftscope.transfer.alike import answer_if_alike, close_studies
from liftscope.transfer.borrowing import Bench, as_fit, blend_all, lend, own_network
from liftscope.transfer.gains import HeldOutFit, Rival, agreement, compare, effect_losses, held_out_fit
from liftscope.transfer.matching import TARGET, Match, match_target
from liftscope.transfer.models import Own
from liftscope.transfer.pooled import pooled_outcomes
from liftscope.transfer.record import Transfer
from liftscope.transfer.sources import Sources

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
    study = ground.study
    track.part(0, "Measuring task affinity")(0)
    everyone = match_target(sources, study)
    match = everyone.only(picked)
    task = replace(ground.task, x=match.x, track=track)
    bench, columns = make_bench(task, study.arm, ground.nuisance.propensities), study.x.shape[1]

    def pool() -> np.ndarray | None:
        part = task.part(0.15, "Training on all rows pooled")
        return sources.rows and pooled_outcomes(part, study.arm, sources, everyone, study.design.arms)

    network, lent, pooled = together(
        lambda: own_network(
            task.part(0.25, "Training on the target alone"), study.arm, columns, settings.alpha
        ),
        lambda: lend(
            replace(bench, task=task.part(0.2, "Fine-tuning")), sources.network, match, closest(task, match)
        ),
        pool,
    )
    own = [network, Own(ground.nuisance.outcome_model, columns)]
    alone, best = blend_all(bench, own, None), blend_all(bench, own, lent)
    used = best if recipe == "blend" else as_fit(lent.fine_tuned)
    result = conclude(ground, settings, match.encoding, used.effects, bench.held_out(used.effects))

    rivals: dict[Rival, HeldOutFit] = {
        "alone": held_out_fit(bench, alone),
        "untouched": held_out_fit(bench, as_fit(lent.closest)),
    }
    if pooled is not None:
        rivals["pooled"] = pooled, pooled[:, 1:] - pooled[:, :1]
    effects = everyone.effects(sources.network, study)
    close = {name: effects[name] for name in match.heads if not match.distances[name].swapped}
    alike, reason = None, _why_no_second_answer(sources, close)
    if not reason:
        losses = {name: effect_losses(bench, best, found) for name, found in close.items()}
        part = track.part(0.4, "Weighing the close studies")
        try:
            alike = answer_if_alike(
                result, sources, close_studies(losses, len(study.design.arms)), effects, part
            )
        except InputError as error:
            reason = f"In the close studies, {error}"
    names = [*effects, TARGET]
    transfer = Transfer(
        sources=sources,
        recipe=recipe,
        picked=picked,
        size=len(match.probed),
        distances=everyone.distances,
        shares=pd.DataFrame(used.credit.T, list(match.heads), ["untouched", "fine_tuned"]),
        gains=compare(bench, best, used, rivals),
        agreement=pd.DataFrame(agreement(np.array([*effects.values(), rivals["alone"][1]])), names, names),
        alike=alike,
        no_second_answer=reason,
        notes=(*sources.notes, *match.notes),
    )
    checks = sorted([*result.checks, *_checks(transfer)], key=lambda check: SEVERITIES.index(check.severity))
    return replace(result, checks=tuple(checks)), transfer


def make_bench(task: Task, arm: np.ndarray, propensities: np.ndarray) -> Bench:
    return Bench(task=task, arm=arm, propensities=propensities, held_out=HeldOut(task.x, task.folds))


def closest(task: Task, match: Match) -> np.ndarray:
    """Each fold's nearest source. A fold has no say in its own, so that its rows stay held out."""
    return np.array([match.closest(task.folds.of_row != fold) for fold in range(task.folds.count)])


def _why_no_second_answer(sources: Sources, close: dict[str, np.ndarray]) -> str:
    if sources.rows is None:
        return "It needs the earlier studies' rows, and they were saved without them."
    return "" if close else "The earlier studies fit only with their arms exchanged. Check the labels first."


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
