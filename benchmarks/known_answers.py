"""Public studies whose answers are known, by the default method."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import liftscope as ls

LALONDE = "age educ black hisp marr nodegree re74 re75"
ILLINOIS = "male age50 age37_49 white sickleave_0815_0716 gym_0815_0716 prod_index_yr0"
PENSION = "age inc educ fsize marr twoearn db pira hown"
HILLSTROM = "recency history_segment history mens womens zip_code newbie channel"


def _fit(table: Any, treatment: str, outcome: str, features: str, control: Any = 0) -> ls.Analysis:
    return ls.analyze(table, treatment=treatment, control=control, outcome=outcome, features=features.split())


def studies(folder: Path) -> Iterator[tuple[str, str, ls.Analysis]]:
    """Each study's name and credit, what is known of it, and its analysis."""
    trainees = ls.read_table(folder / "lalonde/nsw_dw.csv").query("treat == 1")
    for survey in ("CPS", "PSID"):
        controls = ls.read_table(folder / f"lalonde/{survey.lower()}_controls.csv")
        table = ls.stack({"trainees": trainees, survey: controls}, column="file")
        yield (
            f"Trainees against {survey} (LaLonde 1986)",
            "+1,794 in the trial",
            _fit(table, "treat", "re78", LALONDE),
        )
    table = ls.read_table(folder / "pension_401k/401k.csv")
    analysis = _fit(table, "e401", "net_tfa", PENSION)
    yield "401(k) (Chernozhukov and Hansen 2004)", "About 8,000 to 9,000", analysis
    table = ls.read_table(folder / "illinois_wellness/firm_admin.csv")
    analysis = _fit(table, "treat", "terminated_0717", ILLINOIS)
    yield "Illinois wellness (Jones, Molitor and Reif 2019)", "No effect shown", analysis
    table = ls.read_table(folder / "hillstrom/hillstrom.csv")
    analysis = _fit(table, "treatment", "visit", HILLSTROM, "No E-Mail")
    yield "Visits (Hillstrom 2008)", "Randomised, so near the plain difference", analysis


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.known_answers", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds lalonde/, pension_401k/, illinois_wellness/, hillstrom/"
    )
    print(
        "| Study | Known | Plain difference | Liftscope | 95% interval | Covers | Verdict |\n"
        + "| --- " * 7
        + "|"
    )
    for name, known, analysis in studies(parser.parse_args().folder):
        table = analysis.average_effects.join(analysis.heterogeneity)
        show = ("{:+.1%}" if analysis.result.design.binary else "{:+,.0f}").format
        for arm, line in table.iterrows():
            title = f"{name}: {arm}" if len(table) > 1 else name
            figures = [show(line.plain), show(line.estimate), f"{show(line.low)} to {show(line.high)}"]
            cells = [title, known, *figures, line.covers, line.verdict]
            print(f"| {' | '.join(cells).replace('%', ' points')} |")


if __name__ == "__main__":
    main()
