import html
import json
import re

import pytest

import liftscope as ls
from liftscope.reporting import effect_charts, report_summary
from liftscope.simulate import trial


def written(report):
    """The report without the charting library."""
    return report[: report.index("<footer>")]


@pytest.fixture(scope="module")
def analysis():
    study = trial(600, columns=2, effect="step", size=3, confounding=0.3)
    table = study.table.assign(key=[f"person-{number}" for number in range(600)])
    table = table.rename(columns={"x1": "</script><b>x1"})
    roles = study.roles | {"features": ["</script><b>x1", "x2"], "id": "key"}
    return ls.analyze(table, **roles, method="t", base="linear")


def test_the_report_has_the_pages_sentences_and_figures_in_order(analysis):
    report = written(analysis.report(cost=2, value=1))
    text = html.unescape(report)
    parts = [
        *report_summary.finding(analysis.result),
        ">The checks<",
        "for a profit of",
        ">Data<",
        ">Method<",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert all(check.message in text for check in analysis.checks)
    figures = [json.loads(one) for one in re.findall(r'application/json">(.*?)</script>', report)]
    chart = effect_charts.distribution_chart(analysis.result.design, analysis.result.findings[0])
    assert json.loads(chart.figure.to_json()) in figures


def test_the_report_names_no_one_and_users_text_stays_text(analysis):
    report = written(analysis.report(cost=2))
    assert "person-" not in report
    assert "<b>x1" not in report and "&lt;/script&gt;&lt;b&gt;x1" in report


def test_an_arm_under_the_smallest_group_shows_no_outcome(analysis):
    baseline = r"Baseline: control</small><b>(.*?)</b>"
    assert re.search(baseline, analysis.report())[1] != "–"
    assert re.search(baseline, analysis.report(smallest=400))[1] == "–"
    with pytest.raises(ls.InputError, match="under 10"):
        analysis.report(smallest=3)
