"""Whether a study that is declared randomised was treated at the same rate throughout."""

from dataclasses import dataclass

from liftscope.data.study import Study
from liftscope.evidence.scan import scan

LEVEL = 0.05  # a false alarm costs little: the propensities are then estimated


@dataclass(frozen=True)
class Assignment:
    p_value: float
    column: str  # along which the rates differ most clearly

    @property
    def even(self) -> bool:
        return self.p_value >= LEVEL


def examine_assignment(study: Study) -> Assignment:
    scans = []
    for index in range(1, len(study.design.arms)):
        paired = ((study.arm == 0) | (study.arm == index)).astype(float)
        treated = study.arm == index
        scans.append(scan(study.x, treated - paired * treated.sum() / paired.sum(), paired, study.cluster))
    clearest = min(scans, key=lambda one: one.p_value)
    column = study.design.encoding.slots[clearest.slot].feature.name
    return Assignment(min(clearest.p_value * len(scans), 1.0), column)
