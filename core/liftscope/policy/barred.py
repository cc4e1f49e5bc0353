"""Effects from the allowed columns alone."""

from dataclasses import replace

import numpy as np
import xgboost as xgb

from liftscope.cate.label_effects import label_terms_of, plus_label_terms
from liftscope.inference.heterogeneity import heterogeneity_test
from liftscope.inference.ranking import rank
from liftscope.regressors.models import Model, PerArm
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.trees import Trees
from liftscope.result import Predictor, Result, Rows
from liftscope.study.encoding import Encoding
from liftscope.study.sampling import subsample, table_of
from liftscope.study.study import Design

DISTILLATION_ROWS = 8_000
ROUNDS = 30
SETTINGS = {"max_depth": 4, "eta": 0.3, "min_child_weight": 40, "max_bin": 128, "base_score": 0, "nthread": 1}


def allowed_encoding(design: Design) -> Encoding:
    return Encoding(tuple(one for one in design.encoding.features if one.name not in design.roles.barred))


def allowed_slots(design: Design) -> np.ndarray:
    return design.encoding.slots_of([one.name for one in allowed_encoding(design).features])


def distill_on_allowed(predictor: Predictor, rows: Rows, seed: int) -> Predictor:
    """Distil E_b[tau(x, b)], the CATE averaged over the marginal of the barred columns b, into trees of x.

    Permuting b first stops the allowed columns from acting as its proxies (Pope and Sydnor 2011). Each fold
    distils its own model, so held-out rows stay held out. The allowed labels' own terms are kept as they are.
    """
    study, random = rows.study, np.random.default_rng(seed)
    drawn = np.resize(subsample(DISTILLATION_ROWS, rows.comparable, seed), DISTILLATION_ROWS)
    full = predictor.encoding(table_of(study, drawn))
    barred = predictor.encoding.slots_of(study.design.roles.barred)
    full[:, barred] = random.permutation(full[:, barred])
    codes, x = predictor.encoding.codes, study.x[drawn][:, allowed_slots(study.design)]
    full[:, full.shape[1] - len(codes) :] = 0
    targets = np.array(parallel_map(lambda fold: predictor.on_fold(full, fold), range(rows.folds.count)))

    def distill(effects: np.ndarray) -> Trees:
        starts, scales = effects.mean(axis=1), effects.std(axis=1) + 1e-300
        boosters = parallel_map(
            lambda target: xgb.train(SETTINGS, xgb.DMatrix(x, target, nthread=1), ROUNDS),
            (effects - starts[:, None]) / scales[:, None],
        )
        return Trees(tuple(boosters), starts, scales, "identity")

    model: Model = PerArm(tuple(map(distill, np.moveaxis(targets, 2, 0))))
    encoding, terms = allowed_encoding(study.design), zip(codes, label_terms_of(predictor.model), strict=True)
    if kept := {code: one.terms for code, one in terms if code.name not in study.design.roles.barred}:
        encoding, model = (
            replace(encoding, codes=tuple(kept)),
            plus_label_terms(model, x.shape[1], kept.values()),
        )
    return replace(predictor, encoding=encoding, model=model)


def varies_on_allowed(rows: Rows, effects: np.ndarray) -> list[bool]:
    """The test of variation, for each treated arm, as if the study had only the allowed columns."""
    design = rows.study.design
    allowed = replace(design, encoding=allowed_encoding(design))
    study, varies = replace(rows.study, x=rows.study.x[:, allowed_slots(design)], design=allowed), []
    for comparison, effect in zip(rows.comparisons, effects.T, strict=True):
        ranking = rank(design.roles.sign * effect, comparison.supported, rows.folds)
        varies.append(heterogeneity_test(replace(comparison, study=study), ranking).varies)
    return varies


def barred_in_support(result: Result, typical: np.ndarray) -> tuple[str, ...]:
    """The barred columns without which some studied rows' support would be misjudged."""
    rows, design = result.with_rows("Targeting"), result.design
    if rows.supported.all():
        return ()
    drawn = subsample(DISTILLATION_ROWS, np.arange(len(rows.effects)), 0)

    def matters(slots: np.ndarray) -> bool:
        x = rows.study.x[drawn]
        x[:, slots] = typical[slots]
        return bool(np.any(result.support_model.supported(x) & ~rows.supported[drawn]))

    return tuple(name for name in design.roles.barred if matters(design.encoding.slots_of([name])))
