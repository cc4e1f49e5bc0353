"""Whether a study that is declared randomised was treated at the same rate throughout."""

from dataclasses import dataclass

from scipy import special

from liftscope.inference.score_tests import max_score_test
from liftscope.nuisance.random_intercepts import dispersion_z
from liftscope.study.study import Study

LEVEL = 0.05  # a false alarm costs little: the propensities are then estimated


@dataclass(frozen=True)
class RandomizationTest:
    p_value: float
    column: str | None  # along which the rates differ most clearly; None if there is none to test


def randomization_test(study: Study) -> RandomizationTest | None:
    """Score tests of a constant propensity along each column and across each set of strata, with Bonferroni's
    correction. None unless the study is a trial whose chances are to be found from the data.
    """
    if not study.design.roles.randomized or study.design.roles.propensity is not None:
        return None
    tests = [(float(special.ndtr(-dispersion_z(study, codes))), name) for name, codes in study.strata]
    for index in range(1, len(study.design.arms)) if study.x.shape[1] else ():
        paired, treated = study.weights * ((study.arm == 0) | (study.arm == index)), study.arm == index
        residual = paired * (treated - paired @ treated / paired.sum())
        scan = max_score_test(study.x, residual, paired, study.cluster)
        tests.append((scan.p_value, study.design.encoding.slots[scan.slot].feature.name))
    p_value, column = min(tests, key=lambda test: test[0], default=(1.0, None))
    return RandomizationTest(min(p_value * max(len(tests), 1), 1.0), column)


def has_constant_propensity(test: RandomizationTest | None) -> bool:
    """Whether the arms' shares can serve as the propensities."""
    return test is not None and test.p_value >= LEVEL
