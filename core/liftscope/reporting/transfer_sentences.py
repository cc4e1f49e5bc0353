"""Did borrowing help, from whom, and why? In plain text. `name` is what the target study is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liftscope.reporting.estimates import with_interval
from liftscope.reporting.numbers import count, counted, listed, number, p_value, percent, shortlisted
from liftscope.reporting.subject import quoted, quoted_arm, units_of

if TYPE_CHECKING:  # liftscope.transfer loads PyTorch
    import pandas as pd

    from liftscope.nuisance.scores import Estimate
    from liftscope.result import Result
    from liftscope.transfer.pair_diagnostics import Pair
    from liftscope.transfer.summary import Transfer

NOTABLE_SHARE = 0.1
NOTABLE_GAP = 0.25  # standard deviations
NOTABLE_MISFIT = 1.05  # the source's error over the best model's


def helped(transfer: Transfer, name: str) -> str:
    gain = transfer.gains["alone"]
    verdicts = {"outcomes": gain.on_outcomes, "effects": gain.on_effects}
    for verdict, verb in (("worse", "hurt"), ("better", "helped")):
        if measures := [measure for measure, found in verdicts.items() if found == verdict]:
            return (
                f"Borrowing {verb}: it predicts the {listed(measures)} in {name} {verdict} than going alone."
            )
    return f"The rows of {name} cannot tell whether borrowing helped."


def helped_detail(transfer: Transfer) -> str:
    gain = transfer.gains["alone"]
    detail = (
        f"On rows that the models did not see, the error on outcomes {_error_change(gain.outcomes)}, and the "
        f"error on effects {_error_change(gain.effects)}."
    )
    if gain.on_outcomes == "better" and gain.on_effects == "cannot tell":
        return f"{detail} These rows cannot tell whether the effects are better too."
    return detail


def _error_change(gain: Estimate) -> str:
    sign = 1 if gain.estimate >= 0 else -1
    low, high = sorted((sign * gain.low, sign * gain.high))
    verb = "fell" if sign > 0 else "rose"
    return f"{verb} by {percent(abs(gain.estimate))} (95% interval {percent(low)} to {percent(high)})"


def lenders(transfer: Transfer, name: str) -> str:
    shares = transfer.shares.sum(axis=1).sort_values(ascending=False)
    if transfer.recipe == "closest":
        why = "which you picked" if transfer.picked else "the closest study"
        others = listed(list(shares.index[1:][shares.iloc[1:] > 0]))
        tie = f" On some parts of the rows {others} came closer, and served there." if others else ""
        return f"The effects come from {shares.index[0]}, {why}, fine-tuned on the rows of {name}.{tie}"
    notable = [f"{source} ({share:.0%})" for source, share in shares.items() if share >= NOTABLE_SHARE]
    own = f"{transfer.own_share:.0%}"
    if not notable:
        return f"No one earlier study lent much. The share that comes from {name} itself is {own}."
    return f"The effects borrow from {listed(notable)}. The share that comes from {name} itself is {own}."


def exchanges(transfer: Transfer) -> list[str]:
    swapped = [source for source, distance in transfer.distances.items() if distance.swapped]
    if not swapped:
        return []
    return [
        f"The arms of {listed(swapped)} were exchanged, because that clearly fits better. Check which label "
        "is the control, there and in the target."
    ]


def alike_names(transfer: Transfer) -> str:
    return shortlisted(transfer.pooled_evidence.studies if transfer.pooled_evidence else [])


def second_answer(result: Result, transfer: Transfer, name: str, at: int) -> str:
    """The estimate pooled with similar earlier studies. `at` counts the treated arms from 0."""
    alike, design = transfer.pooled_evidence, result.design
    close, units = alike_names(transfer), units_of(design)
    effect = f"effect of {quoted_arm(design, design.treated_arms[at])} on {quoted(units.outcome)}"
    alone = with_interval(result.findings[at].average.effect, units)
    own = f"On the rows of {name} alone, the {effect} is {alone}."
    if alike is None:
        return f"There is no second answer from the earlier studies. {transfer.no_pooled_evidence} {own}"
    if alike.contradicted:
        where = f", most clearly along {quoted(alike.differs_in)}" if alike.differs_in else ""
        return (
            f"The rows of {name} show that it does not behave like {close}{where} "
            f"({p_value(alike.p_value)}). Go by its own rows. {own}"
        )
    return (
        f"If {name} behaves like {close}, the {effect} is {with_interval(alike.averages[at], units)}. "
        f"Its own {counted(design.rows, 'row')} do not contradict that, and alone they give {alone}."
    )


def nearest(transfer: Transfer, name: str) -> str:
    source = transfer.closest
    distance, floor = transfer.distances[source].as_used, transfer.sources.mean_null_distance(transfer.size)
    lead = f"{source} is closest to {name}, at a distance of {distance:.2f}."
    chance = f"Chance alone gives a sample of {counted(transfer.size, 'row')} about {floor:.2f}"
    return f"{lead} {chance}{', so these rows cannot tell the two apart' if distance <= floor else ''}."


def pair_sentence(pair: Pair, result: Result, name: str) -> str:
    study, columns, arms = pair.study or name, pair.columns, pair.arms
    # About three standard errors, since small studies differ in some column by chance.
    chance = 3 / (arms["size"].sum()) ** 0.5
    differing = columns.loc[columns["gap"].abs() >= max(NOTABLE_GAP, chance), "column"]
    named = listed([quoted(column) for column in differing[:3]])
    people = f"differ most in {named}" if named else "are alike"
    ratios = arms["error"] / arms["noise"]
    if ratios.max() < NOTABLE_MISFIT:
        fit = f"{pair.source} predicts every arm of {study} about as well as any model does."
    else:
        worst = quoted_arm(result.design, arms["arm"][ratios.idxmax()])
        fit = (
            f"{pair.source} fits worst in the arm {worst}, where its error is "
            f"{number(ratios.max(), decimals=2)} times that of the best model of {study}."
        )
    lead = f"From {pair.source} to {study} the distance is {pair.distance.as_used:.2f}."
    return f"{lead} Their people {people}. {fit}"


def curve_sentence(curve: pd.DataFrame) -> str:
    errors = curve.pivot(index="size", columns="way", values="error")
    largest = errors.index[-1]
    # A size counts only if every larger one does as well.
    enough = (errors["transfer"] <= errors.loc[largest, "alone"])[::-1].cummin()
    if not enough.any() or enough[enough].index[-1] == largest:
        return "Transfer saves no rows here: with fewer rows it does not match what all of them do alone."
    return (
        f"With transfer, {counted(enough[enough].index[-1], 'row')} predict the outcome as well as "
        f"{count(largest)} do alone."
    )
