"""A spec as the Python that carries it out."""

from collections.abc import Mapping
from typing import Any

from liftscope.io.grid import column_names
from liftscope.reporting.methods import BASES
from liftscope.spec import AnalysisSpec, Events, File, Join, Stack, TableSpec


def python_for(spec: AnalysisSpec) -> str:
    """It runs in the folder of the spec's files. A table that came from no file must be at hand by name."""
    script = _Script()
    script.table("table", spec.table, studies=spec.earlier == "split")
    said = spec.roles.model_copy(update={"suggested": (), "unconfirmed": ()}).given()
    roles = _arguments({"control": None, "features": []} | said)
    script.add("", "roles = dict(", *(f"    {one}," for one in roles), ")")
    settings, extra = spec.settings.in_use.given(), []
    if settings.get("base", "boosting") not in BASES:
        script.needs.append(f"base: your {settings.pop('base')!r} estimator")
        extra.append("base=base")
    if spec.settings.method == "transfer":
        script.sources(spec)
        extra.append("sources=sources")
    script.add(_call("analysis = ls.analyze", settings, "table", "**roles", *extra))
    terms = {} if spec.terms is None else {"cost": 0.0} | spec.terms.given()
    terms |= spec.model_dump(include={"borrow", "smallest"}, exclude_defaults=True)
    if spec.among is not None:
        script.table("people", spec.among)
    if terms or spec.among is not None:
        script.add(
            _call("analysis = analysis.with_terms", terms, *["among=people"] * (spec.among is not None))
        )
    script.add("print(analysis)")
    if spec.terms is not None:
        script.add("plan = analysis.plan()", "chosen = analysis.target()", "print(plan.targeted)")
    needs = [f"# Before this, set {need}" for need in script.needs]
    return "\n".join([*needs, "import liftscope as ls", "", *script.lines, ""])


class _Script:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.needs: list[str] = []
        self._files: dict[tuple[str, str], str] = {}

    def add(self, *lines: str) -> None:
        self.lines += lines

    def table(self, variable: str, spec: TableSpec, *, studies: bool = False) -> None:
        """Leaves the table in `variable`, and with `studies` the rest of its split in `earlier`."""
        names = [f"{variable}_{number}" for number in range(1, len(spec.parts) + 1)]
        for name, part in zip(names, spec.parts, strict=True):
            self.table(name, part)
        if isinstance(spec, File):
            options = spec.options.given() | ({"like": spec.like} if spec.like else {})
            self.add(_call(f"{variable} = ls.read_table", options, self._name(spec)))
        elif isinstance(spec, Stack):
            tables = ", ".join(f"{arm!r}: {name}" for arm, name in zip(spec.tables, names, strict=True))
            self.add(_call(f"{variable} = ls.stack", {"column": spec.column}, f"{{{tables}}}"))
        elif isinstance(spec, Join | Events):
            function = "join" if isinstance(spec, Join) else "add_events"
            self.add(_call(f"{variable} = ls.{function}", spec.settled, *names))
        else:
            self.needs.append(f"{variable}: your DataFrame" + ", before the steps below" * bool(spec.steps))
        for step in spec.steps:
            rest = (", earlier" if studies else ", _") * (step.call == "split_table")
            self.add(_call(f"{variable}{rest} = ls.{step.call}", step.arguments, variable))

    def sources(self, spec: AnalysisSpec) -> None:
        if isinstance(spec.earlier, File):
            self.add(
                f"sources = ls.load_sources({self._name(spec.earlier)})  # as ls.save_sources wrote them"
            )
            return
        if isinstance(spec.earlier, dict):
            variables = {name: f"study_{number}" for number, name in enumerate(spec.earlier, 1)}
            for name, table in spec.earlier.items():
                self.table(variables[name], table)
            self.add(f"earlier = {{{', '.join(f'{name!r}: {one}' for name, one in variables.items())}}}")
        self.add(f"sources = ls.fit_sources(earlier, **roles, seed={spec.settings.seed})")

    def _name(self, file: File) -> str:
        """Two files of one name cannot share a folder, so the second must be renamed."""
        if (key := (file.name, file.digest)) not in self._files:
            self._files[key] = column_names([*self._files.values(), file.name])[-1]
            if self._files[key] != file.name:
                self.needs.append(f"the name of the other {file.name!r} to {self._files[key]!r}")
        return repr(self._files[key])


def _call(function: str, named: Mapping[str, Any], *first: str) -> str:
    return f"{function}({', '.join([*first, *_arguments(named)])})"


def _arguments(named: Mapping[str, Any]) -> list[str]:
    """The spec may come from a saved file, so nothing in it becomes code unchecked."""
    return [f"{name}={value!r}" for name, value in named.items() if name.isidentifier()]
