"""The only classes that a saved file can ask for.

A file knows each by the name on the left, so a class can move or be renamed without breaking saved files.
"""

from importlib import import_module

RECORDS = {
    # The study
    "category": "data.encoding.Category",
    "condition": "data.rules.Condition",
    "design": "data.study.Design",
    "encoding": "data.encoding.Encoding",
    "left out": "data.study.LeftOut",
    "quantity": "data.encoding.Quantity",
    "roles": "data.roles.Roles",
    # Its rows
    "comparison": "evidence.scores.Comparison",
    "folds": "learners.folds.Folds",
    "rows": "evidence.result.Rows",
    "study": "data.study.Study",
    "support": "evidence.overlap.Support",
    # Models
    "all arms": "learners.outcomes.AllArms",
    "blend": "learners.blend.Blend",
    "constant": "learners.models.Constant",
    "contrast": "learners.models.Contrast",
    "crossed": "learners.meta.Crossed",
    "estimators": "learners.estimator.Estimators",
    "extended": "learners.baseline.Extended",
    "linear": "learners.linear.Linear",
    "network inputs": "neural.network.Inputs",
    "output": "learners.models.Output",
    "per arm": "learners.models.PerArm",
    "product": "learners.baseline.Product",
    "quadratic": "learners.pairs.Quadratic",
    "room": "learners.baseline.Room",
    "usual": "learners.baseline.Usual",
    "ramps": "learners.ramps.Ramps",
    "tarnet": "neural.network.Tarnet",
    "trees": "learners.trees.Trees",
    # Transfer
    "alike": "transfer.alike.Alike",
    "basis": "transfer.models.Basis",
    "distance": "transfer.distance.Distance",
    "feed": "transfer.matching.Feed",
    "fisher": "transfer.distance.Fisher",
    "gain": "transfer.gains.Gain",
    "note": "transfer.tables.Note",
    "own": "transfer.models.Own",
    "profile": "transfer.sources.Profile",
    "readout": "transfer.models.Readout",
    "source": "transfer.sources.Source",
    "source network": "transfer.sources.Network",
    "source rows": "transfer.sources.SourceRows",
    "sources": "transfer.sources.Sources",
    "transfer": "transfer.record.Transfer",
    # Decisions
    "among": "decisions.clauses.Among",
    "between": "decisions.clauses.Between",
    "decisions": "decisions.record.Decisions",
    "driver": "decisions.drivers.Driver",
    "ledger": "decisions.ledger.Ledger",
    "policy": "decisions.policy.Policy",
    "prospects": "decisions.allocation.Prospects",
    "segment": "decisions.segments.Segment",
    "segmentation": "decisions.segments.Segmentation",
    "studied": "decisions.record.Studied",
    # Findings
    "average": "evidence.average.Average",
    "check": "evidence.checks.Check",
    "estimate": "evidence.intervals.Estimate",
    "findings": "evidence.findings.ArmFindings",
    "gap": "evidence.overlap.Gap",
    "heterogeneity": "evidence.heterogeneity.Heterogeneity",
    "placebo": "evidence.confounding.Placebo",
    "predictor": "evidence.result.Predictor",
    "reach": "evidence.reach.Reach",
    "result": "evidence.result.Result",
    "sensitivity": "evidence.confounding.Sensitivity",
    "settings": "evidence.result.Settings",
    "tried": "evidence.contest.Tried",
}
# These have a line for each person, so a file without rows must never reach one.
PER_ROW = frozenset(
    {"comparison", "folds", "ledger", "prospects", "rows", "source rows", "studied", "study", "support"}
)

_NAMES = {f"liftscope.{home}": name for name, home in RECORDS.items()}


def record_name(kind: type) -> str | None:
    return _NAMES.get(f"{kind.__module__}.{kind.__qualname__}")


def record_class(name: str) -> type:
    """Imported only now, so that a file without networks opens without PyTorch."""
    module, _, attribute = RECORDS[name].rpartition(".")
    return getattr(import_module(f"liftscope.{module}"), attribute)
