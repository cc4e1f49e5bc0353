"""From fitted models to the findings and checks of a Result."""

from collections.abc import Sequence

import numpy as np

from liftscope.cate.fit import CateFit
from liftscope.diagnostics.arm_checks import check_arm
from liftscope.diagnostics.checks import by_severity
from liftscope.diagnostics.findings import ArmFindings, arm_findings
from liftscope.diagnostics.randomization import RandomizationTest
from liftscope.diagnostics.study_checks import check_study
from liftscope.inference.candidates import compare_candidates
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.support import SupportModel
from liftscope.regressors.parallel import parallel_map
from liftscope.result import Predictor, Result, Rows
from liftscope.spec import Settings


def assess(
    nuisances: Nuisances,
    comparisons: Sequence[Comparison],
    support_model: SupportModel,
    randomization: RandomizationTest | None,
    cate: CateFit,
    settings: Settings,
) -> Result:
    study, folds, design = nuisances.study, nuisances.task.folds, nuisances.study.design
    predictor = Predictor(cate.encoding, cate.model, design.treated_arms, 1.0 if design.binary else np.inf)
    effects = np.clip(cate.effects, -predictor.limit, predictor.limit)

    def find(one: Comparison) -> ArmFindings:
        own = effects[:, one.index - 1]
        return arm_findings(one, own, folds, use_shares=nuisances.use_shares, seed=settings.seed)

    findings, supports = tuple(parallel_map(find, comparisons)), tuple(one.support for one in comparisons)
    arm_checks = [check for found in findings for check in check_arm(design, found)]
    return Result(
        design=design,
        settings=settings,
        predictor=predictor,
        findings=findings,
        checks=by_severity([*check_study(study, randomization), *arm_checks]),
        candidates=tuple(parallel_map(compare_candidates, cate.losses)),
        support_model=support_model,
        rows=Rows(
            study=study,
            folds=folds,
            effects=effects,
            outcomes=nuisances.outcomes,
            propensities=nuisances.propensities,
            supports=supports,
        ),
    )
