"""Does CITA see through a level or noise, and does it find flipped labels?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.transfer.accuracy import Line
from benchmarks.transfer.families import ihdp_people
from liftscope.progress import Tracker
from liftscope.regressors.links import to_mean
from liftscope.simulate import market, tasks
from liftscope.spec import Roles
from liftscope.study.study import make_study
from liftscope.transfer.cita import CitaSample, fit_intercepts
from liftscope.transfer.fisher import Gradients
from liftscope.transfer.matching import match_target, target_sample
from liftscope.transfer.sources import Sources, train_sources

DRAWS = 20
CHANCES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)


def levels_and_noise(seed: int) -> Iterator[Line]:
    """Whether sources with the target's effects all rank nearer than one with other effects."""
    for binary in (False, True):
        ways: dict[str, Line] = {"level": {"level": 3.0}, "other": {"distance": 1.0}}
        ways |= {} if binary else {"noise": {"noise": 2.0}}
        studies = {
            name: market(4000, binary=binary, world=seed, seed=number, **way)
            for number, (name, way) in enumerate(ways.items(), 2)
        }
        roles = Roles(**studies["level"].roles)
        sources = train_sources({name: one.table for name, one in studies.items()}, roles, 0, Tracker())
        assert sources.rows is not None
        homes = [
            sources.network.cita_sample(sources.rows, np.flatnonzero(sources.rows.study == at))
            for at in range(len(ways))
        ]
        for rows in (2000, 200):
            for number in range(DRAWS):
                study = make_study(market(rows, binary=binary, world=seed, seed=100 + number).table, roles)
                match = match_target(sources, study)
                forms = {
                    "split": {name: one.value for name, one in match.distances.items()},
                    "summed": _summed(
                        sources,
                        homes,
                        target_sample(sources.network, study, match.input_map, match.x, match.cita_rows),
                    ),
                }
                ranked = {form: max(found, key=found.__getitem__) == "other" for form, found in forms.items()}
                yield {"outcome": "yes/no" if binary else "numeric", "rows": rows, **ranked}


def _summed(sources: Sources, homes: list[CitaSample], away: CitaSample) -> dict[str, float]:
    """For comparison: noise and misfit in one Fisher diagonal, with level and noise removed."""

    def losses(sample: CitaSample, heads: tuple[int, ...]) -> np.ndarray:
        scores = sample.scores[np.arange(len(sample.y)), np.take(heads, sample.arm)][:, None]
        scores = scores + fit_intercepts(scores, sample.y, sample.link)
        return (sample.y - to_mean(scores[:, 0], sample.link)) ** 2

    def fisher(sample: CitaSample, heads: tuple[int, ...], noise: float) -> np.ndarray:
        gradients = Gradients(sources.network.weights, sample.inputs)
        lines = sample.arm_means * losses(sample, heads) / noise
        parts = [gradients.squares(head, line[None]) for head, line in zip(heads, lines, strict=True)]
        return np.hstack([sum(part[0] for part in parts), *(parts[at][1] for at in np.argsort(heads))])

    noise, distances = min(losses(away, one.heads).mean() for one in sources.studies.values()), {}
    for (name, source), home in zip(sources.studies.items(), homes, strict=True):
        own = fisher(home, source.heads, source.error**2)
        others = (fisher(away, heads, noise) for heads in (source.heads, source.heads[::-1]))
        squares = (np.sum((np.sqrt(own) - np.sqrt(other)) ** 2) / np.sum(own + other) for other in others)
        distances[name] = float(np.sqrt(min(squares)))
    return distances


def flipped_labels(data: Path, seed: int) -> Iterator[Line]:
    """One IHDP study in two halves: the source's labels are intact, and the target's flipped by chance."""
    study = tasks.ihdp(0, *ihdp_people(data), seed)
    in_source = np.random.default_rng(seed).random(len(study.table)) < 0.5
    sources = train_sources({"source": study.table[in_source]}, Roles(**study.roles), 0, Tracker())
    for chance in CHANCES:
        table = tasks.flipped(study, chance, seed)[~in_source]
        found = match_target(sources, make_study(table, sources.roles)).distances["source"]
        yield {"chance": chance, "distance": found.value, "swapped": found.swapped}
