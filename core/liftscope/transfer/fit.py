"""The steps of a transfer: match the sources, stack them, and evaluate the gain."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.cate.fit import CateFit
from liftscope.diagnostics.checks import Check, by_severity
from liftscope.errors import InputError
from liftscope.io.names import match_column, quoted_list
from liftscope.nuisance.fit import Nuisances
from liftscope.progress import Tracker
from liftscope.regressors.parallel import run_parallel
from liftscope.result import Result
from liftscope.spec import Settings
from liftscope.transfer.fine_tuning import MOST_ROWS
from liftscope.transfer.gains import HeldOutFit, Rival, agreement, compare, effect_losses, held_out_fit
from liftscope.transfer.harmonize import Note
from liftscope.transfer.matching import TARGET, Match, match_target
from liftscope.transfer.pooled_evidence import PooledEvidence, close_studies, pooled_evidence
from liftscope.transfer.pooled_tarnet import pooled_outcomes
from liftscope.transfer.sources import CITA_ROWS, Sources
from liftscope.transfer.stacking import Borrowing, as_fit, borrow
from liftscope.transfer.summary import Transfer


def find_source(sources: Sources, picked: str | None) -> str | None:
    """The picked source as the sources spell it."""
    found = None if picked is None else match_column(sources.studies, picked)
    if picked is not None and found is None:
        reasons = [note.message for note in sources.notes if note.set_aside and note.study == picked]
        refusal = f"There is no source '{picked}'. Pick one of {quoted_list(sources.studies)}."
        raise InputError(" ".join([*reasons, refusal]))
    return found


@dataclass(frozen=True, eq=False)
class TransferFit:
    sources: Sources
    all_sources: Match  # every usable source, whichever was picked
    borrowing: Borrowing
    cate: CateFit


def fit_transfer(nuisances: Nuisances, settings: Settings, sources: Sources, track: Tracker) -> TransferFit:
    """The target's CATE from the sources' TARNets, ranked by CITA and fine-tuned (Aloui and others 2023)."""
    track.part(0, "Measuring task affinity")(0)
    all_sources = match_target(sources, nuisances.study)
    match = all_sources.only(settings.source)
    found = borrow(replace(nuisances.task, track=track), nuisances, sources, match, settings.alpha)
    model = found.by(settings.recipe).effects
    cate = CateFit(match.encoding, model, found.target.held_out(model))
    return TransferFit(sources, all_sources, found, cate)


def assess_transfer(fit: TransferFit, result: Result, track: Tracker) -> tuple[Result, Transfer]:
    """The transfer's held-out gains and pooled evidence, and the result with their checks added."""
    sources, all_sources, found, settings = fit.sources, fit.all_sources, fit.borrowing, result.settings
    study, match = result.with_rows("Transfer").study, all_sources.only(settings.source)
    target, used = found.target, found.by(settings.recipe)
    effects = all_sources.effects(sources.network, study)
    rivals: dict[Rival, HeldOutFit] = {
        "alone": held_out_fit(target, found.alone),
        "untouched": held_out_fit(target, as_fit(found.adapted.closest)),
    }

    def pool() -> None:
        if sources.rows is not None:
            part = replace(target.task, track=track.part(0.45, "Training on all rows pooled"))
            pooled = pooled_outcomes(part, study, sources, all_sources)
            rivals["pooled"] = pooled, pooled[:, 1:] - pooled[:, :1]

    def weigh() -> PooledEvidence | str:
        return _try_pooled_evidence(fit, result, effects, track.part(0.55, "Weighing the close studies"))

    jobs: list[Callable[[], PooledEvidence | str | None]] = [pool, weigh]
    evidence, names = run_parallel(*jobs)[1], [*effects, TARGET]
    transfer = Transfer(
        sources=sources,
        recipe=settings.recipe,
        picked=settings.source,
        size=len(match.cita_rows),
        input_map=match.input_map,
        profile=match.profile,
        distances=all_sources.distances,
        shares=pd.DataFrame(used.source_weights.T, list(match.heads), ["untouched", "fine_tuned"]),
        gains=compare(target, found.blended, used, rivals),
        agreement=pd.DataFrame(agreement(np.array([*effects.values(), rivals["alone"][1]])), names, names),
        pooled_evidence=evidence if isinstance(evidence, PooledEvidence) else None,
        no_pooled_evidence=evidence if isinstance(evidence, str) else "",
        notes=(*sources.notes, *match.notes, *_sampling_notes(len(study.y))),
    )
    return replace(result, checks=by_severity([*result.checks, *_checks(transfer)])), transfer


def _try_pooled_evidence(
    fit: TransferFit, result: Result, effects: dict[str, np.ndarray], track: Tracker
) -> PooledEvidence | str:
    """The pooled evidence, or the reason why there is none."""
    sources, match, found = fit.sources, fit.all_sources.only(result.settings.source), fit.borrowing
    if sources.rows is None:
        return "It needs the earlier studies' rows, and they were saved without them."
    losses = {
        name: effect_losses(found.target, found.blended, effects[name])
        for name, distance in match.distances.items()
        if not distance.swapped
    }
    if not losses:
        return "The earlier studies fit only with their arms exchanged. Check the labels first."
    close = close_studies(losses, len(result.design.arms))
    try:
        return pooled_evidence(result, sources, match.input_map, close, effects, track)
    except InputError as error:
        return f"The close studies' own rows give no answer. {error.message}"


def _sampling_notes(size: int) -> list[Note]:
    uses = [(CITA_ROWS, "its distances were measured on"), (MOST_ROWS, "each fine-tuning used at most")]
    sampled = " and ".join(f"{use} {most:,}" for most, use in uses if size > most)
    return [Note(TARGET, f"{TARGET} has {size:,} rows; {sampled}, drawn at random.")] if sampled else []


def _checks(transfer: Transfer) -> list[Check]:
    checks = []
    for name, distance in transfer.distances.items():
        if distance.swapped:
            message = f"{name} fits clearly better with its arms exchanged, so it was used that way."
            step = "Check which label is the control, in that study and in the target."
            checks.append(Check("arms_exchanged", "caution", message, distance.value, step))
    gain = transfer.gains["alone"]
    if "worse" in (gain.on_effects, gain.on_outcomes):
        message = "Transfer predicts held-out rows worse than the target's own rows do."
        step = "Use the blend of all sources, or another method."
        checks.append(Check("borrowing_hurts", "problem", message, gain.outcomes.estimate, step))
    return checks
