"""Whether a study that is declared randomised was treated at the same rate throughout."""

from dataclasses import dataclass

from liftscope.inference.score_tests import max_score_test
from liftscope.study.study import Study

LEVEL = 0.05  # a false alarm costs little: the propensities are then estimated


@dataclass(frozen=True)
class RandomizationTest:
    p_value: float
    column: str  # along which the rates differ most clearly


def randomization_test(study: Study) -> RandomizationTest | None:
    """Score tests of a constant propensity along each column, Bonferroni-corrected; None if observational."""
    if not study.design.roles.randomized:
        return None
    scans = []
    for index in range(1, len(study.design.arms)):
        paired = ((study.arm == 0) | (study.arm == index)).astype(float)
        treated = study.arm == index
        residual = treated - paired * treated.sum() / paired.sum()
        scans.append(max_score_test(study.x, residual, paired, study.cluster))
    clearest = min(scans, key=lambda one: one.p_value)
    column = study.design.encoding.slots[clearest.slot].feature.name
    return RandomizationTest(min(clearest.p_value * len(scans), 1.0), column)


def has_constant_propensity(test: RandomizationTest | None) -> bool:
    """Whether the arms' shares can serve as the propensities."""
    return test is not None and test.p_value >= LEVEL
