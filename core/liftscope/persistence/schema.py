"""Version 2 of the file format: each object's keys, and the class that it is read into.

An entry is a class and then its keys: `key`, `key:shape` where it holds such objects, and `key=attribute`
where the code's name differs. A file holds only the keys, so a class or a field is renamed here alone.
Classes are imported on use, so that a file without networks opens without PyTorch.
"""

from collections.abc import Iterator

FITTED_MODELS = {
    "constant": "regressors.models.Constant values",
    "linear": "regressors.linear.Linear ramps:ramps slopes intercepts link ceiling",
    "quadratic": "regressors.pairs.Quadratic fine:ramps coarse:ramps slopes forms",
    "trees": "regressors.trees.Trees boosters starts scales link",
    "estimators": "regressors.estimator.Estimators fitted binary",
    "network": "regressors.network.TarnetModel inputs:network_inputs weights centres scales link",
    "label_terms": "cate.label_effects.LabelTerms column terms",
    "representation": "transfer.models.Basis feed=input_map:input_map weights scale slopes knots",
}
# Arithmetic on other models.
OPERATORS = {
    "blend": "regressors.blend.Blend members:model weights link",
    "concatenate": "regressors.models.PerArm models:model",
    "select": "regressors.models.Output model:model index",
    "contrast": "regressors.models.Contrast outcomes:model",
    "each_arm": "nuisance.outcomes.AllArms model:model arms interactions",
    "mix": "cate.x_learner.PropensityWeighted on_controls:model on_treated:model propensity:model",
    "marginal": "cate.marginal_outcome.MarginalOutcome outcomes:model shares",
    "variance": "cate.marginal_outcome.OutcomeScale marginal:model floor binary",
    "product": "cate.marginal_outcome.Product model:model scale:model",
    "augment": "cate.marginal_outcome.Augmented model:model extra:model",
    "clip": "regressors.models.Clipped model:model limit",
    "exponential": "cate.two_part.Exponential logs:model factors ceiling",
    "visibility": "cate.blind_rows.Visibility propensity:model half",
    "first_columns": "regressors.models.FirstColumns model:model columns",
    "readout": "transfer.models.Readout basis:model weights link",
}
RECORDS = {
    "ramps": "regressors.ramps.Ramps columns starts widths",
    "network_inputs": "regressors.network.NetworkInputs centres ramps:ramps ramp_centres",
    "predictor": "result.Predictor encoding:encoding model:model arms limit",
    # The study
    "roles": "spec.Roles treatment control outcome features cluster id randomized success higher_is_better "
    "unit barred blank_outcome blank_treatment suggested unconfirmed weights shares propensity timing "
    "repeated_rows both_arms panel attendance had_to_stay ramp_up uneven_split whole_groups pre_trend "
    "time start landmark days until",
    "settings": "spec.Settings method base alpha seed recipe source",
    "design": "study.study.Design roles:roles arms arm_rows binary success encoding:encoding clusters "
    "left_out:left_out treatment_copies reading by_label period timeline:timeline",
    "timeline": "study.windows.Timeline notes days landmark periods",
    "left_out": "study.study.LeftOut reason arm rows",
    "encoding": "study.encoding.Encoding features:feature codes:codes",
    "codes": "study.encoding.Codes name labels",
    "quantity": "study.encoding.Quantity name kind rule median scale flag whole blank_share quantiles",
    "category": "study.encoding.Category name levels shares pooled others",
    "study": "study.study.Study design:design table kept arm y cluster weight excluded",
    "rows": "result.Rows study:study folds:folds effects outcomes propensities supports:support",
    "folds": "regressors.folds.Folds of_row count",
    "support": "nuisance.support.Support covers supported left_out compared",
    "limits": "nuisance.support.Limits weight odds gaps:gap",
    "support_model": "nuisance.support.SupportModel propensity_models:model limits:limits "
    "labels:label_limits chances ranges",
    "label_limits": "nuisance.label_support.LabelLimits name studied lacking",
    "gap": "nuisance.gaps.Gap rows:condition",
    "condition": "study.conditions.Condition slot threshold above",
    # Findings
    "result": "result.Result design:design settings:settings predictor:predictor findings:findings "
    "checks:check candidates:candidates support_model:support_model rows:rows",
    "findings": "diagnostics.findings.ArmFindings arm index average:average heterogeneity:heterogeneity "
    "distribution percentiles groups qini overlap unsupported left_out balance sensitivity:sensitivity "
    "placebo:placebo over_time",
    "estimate": "nuisance.scores.Estimate estimate low high se",
    "average": "inference.average.Average covers rows effect:estimate baseline:estimate lift:estimate "
    "on_treated:estimate treated_rows total:estimate plain:estimate",
    "heterogeneity": "inference.heterogeneity.Heterogeneity p_value ranking_p_value column_p_value column "
    "detectable",
    "sensitivity": "diagnostics.sensitivity.Sensitivity robustness_value robustness_value_ci "
    "strongest_column strongest bias",
    "placebo": "diagnostics.placebo.Placebo column effect:estimate",
    "check": "diagnostics.checks.Check code severity message observed next_step arm",
    "candidates": "inference.candidates.CandidateComparison table",
    # Decisions
    "decisions": "policy.decisions.Decisions policy:policy segments:segmentation drivers:driver "
    "rows:studied_rows borrowed:decisions",
    "policy": "policy.policy.Policy arms sign encoding:encoding predictor:predictor varies averages "
    "redemption:model support_model:support_model shown study_encoding:encoding needed typical",
    "segmentation": "policy.segments.Segmentation arm verdict segments:segment",
    "segment": "policy.segments.Segment clauses:clause rows share unsupported measured_on effect:estimate",
    "between": "policy.clauses.Between feature:feature low high blanks only",
    "among": "policy.clauses.Among feature:feature levels others",
    "driver": "policy.drivers.Driver column size share confirmed barred",
    "studied_rows": "policy.decisions.StudiedRows predictions:predictions scores:profit_scores",
    "predictions": "policy.allocation.RowPredictions benefit redemption supported",
    "profit_scores": "policy.profit_scores.ProfitScores predictions:predictions people benefit redemptions "
    "measured cluster counts events",
    # Transfer
    "transfer": "transfer.summary.Transfer sources:sources recipe picked size feed=input_map:input_map "
    "profile:profile distances:distance shares gains:gain agreement pooled_evidence:pooled_evidence "
    "no_pooled_evidence notes:note",
    "sources": "transfer.sources.Sources roles:roles network:source_network studies:source notes:note "
    "between:distance floors rows:source_rows",
    "source_network": "transfer.sources.Network encoding:encoding inputs:network_inputs weights scale link",
    "source": "transfer.sources.Source name arms heads size trained_on error profile:profile fisher:fisher",
    "source_rows": "transfer.sources.SourceRows features study arm y cluster folds:folds",
    "profile": "transfer.sources.Profile arm_sizes arm_means column_means column_spreads",
    "fisher": "transfer.cita.Fisher shared head",
    "distance": "transfer.cita.Distance value as_used order errors noises",
    "input_map": "transfer.matching.InputMap inputs:network_inputs slots",
    "gain": "transfer.gains.Gain outcomes:estimate effects:estimate",
    "note": "transfer.harmonize.Note study message set_aside",
    "pooled_evidence": "transfer.pooled_evidence.PooledEvidence studies expected:estimate averages:estimate "
    "p_value differs_in size result:result",
}
SHAPES = FITTED_MODELS | OPERATORS | RECORDS
# An object of one of these names its own shape, under `type`.
UNIONS = {
    "model": [*FITTED_MODELS, *OPERATORS],
    "feature": ["quantity", "category"],
    "clause": ["between", "among"],
}
# Stored once, in the document's `shared`, and referred to by place.
SHARED = {"model", "design", "encoding"}
# These have a line for each person, and are null in a file without rows.
PERSONAL = {"rows", "studied_rows", "source_rows"}
# What each kind of file holds, beside an analysis's `spec`, `among`, `cells` and `among_cells`.
CONTENTS = {
    "analysis": {"result": "result", "decisions": "decisions", "transfer": "transfer"},
    "sources": {"sources": "sources"},
}


def keys_of(shape: str) -> Iterator[tuple[str, str, str]]:
    """Each key, its attribute and the shape that it holds; "" for a plain value."""
    for word in SHAPES[shape].split()[1:]:
        names, _, held = word.partition(":")
        key, _, attribute = names.partition("=")
        yield key, attribute or key, held


def class_name(shape: str) -> str:
    return f"liftscope.{SHAPES[shape].split()[0]}"
