import subprocess
import sys

import pytest

from liftscope.reporting.chart import Plot


def test_names_hover_texts_and_labels_are_escaped():
    plot = Plot(200)
    plot.bars([1], "red", name="<b>", hover=["<b>"])
    plot.categories(["<b>"])
    assert "<b>" not in str(plot.chart("<b>", {}, x="<b>", y="<b>").figure.to_dict())


@pytest.mark.parametrize(("name", "legend"), [("", False), ("Treated", True)])
def test_only_a_named_trace_brings_a_legend(name, legend):
    plot = Plot(200)
    plot.bars([1], "red", name=name)
    assert plot.chart("Title", {}).figure.layout.showlegend is legend


@pytest.mark.parametrize(
    ("module", "libraries"), [("methods", {"sklearn", "xgboost", "torch"}), ("report", {"torch"})]
)
def test_reporting_loads_no_library_that_it_does_not_need(module, libraries):
    code = f"import sys, liftscope.reporting.{module}; print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
