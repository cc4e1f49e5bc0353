import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

import liftscope as ls

FOLDER = Path(__file__).parent / "version_1"


def test_a_version_1_file_still_gives_the_figures_that_it_was_saved_with():
    analysis, expected = (
        ls.load(FOLDER / "trial.liftscope"),
        json.loads((FOLDER / "expected.json").read_text()),
    )
    new = pd.DataFrame(expected["new"])
    average = analysis.average_effects.loc["treated", ["estimate", "low", "high", "rows"]]
    assert average.tolist() == expected["average"]
    assert analysis.heterogeneity.loc["treated", "verdict"] == expected["verdict"]
    assert analysis.effects["treated"].head(8).tolist() == expected["effects"]
    assert analysis.predict(new)["treated"].tolist() == pytest.approx(expected["predictions"], abs=1e-4)
    assert analysis.target(new, cost=3).tolist() == expected["targets"]
    assert "for a profit of" in analysis.report(cost=3, value=1)


def test_version_1_sources_and_transfers_still_open():
    expected = json.loads((FOLDER / "expected.json").read_text())
    pilot = ls.load(FOLDER / "pilot.liftscope")
    predictions = pilot.predict(pd.DataFrame(expected["new"]))["treated"]
    assert predictions.tolist() == pytest.approx(expected["pilot"], abs=1e-4)
    assert "What earlier studies lend" in pilot.report()
    distances = ls.affinity(ls.load_sources(FOLDER / "sources.liftscope"), pilot.result.rows.study.table)
    assert distances["distance"].tolist() == pytest.approx(expected["distances"], abs=0.02)


FIGURES = json.loads((FOLDER / "figures.json").read_text())


@pytest.mark.parametrize("name", FIGURES)
def test_a_released_file_gives_its_figures_and_again_once_saved_anew(name, saved):
    script, analysis = runpy.run_path(FOLDER / "make.py"), ls.load(FOLDER / f"{name}.liftscope")
    figures, released = script["figures"], dict(FIGURES[name])
    if (unseen := analysis.score(script["study"]("quantity", 9, 20))["unseen_labels"] != "").any():
        # The release passed these people as supported. They are now marked, and their places go to others.
        released["status"] = pd.Series(released["status"]).mask(unseen, "unsupported").tolist()
        assert set(pd.Series(figures(analysis)["target"])[unseen]) == {"control"}
        del released["target"]
    if analysis.result.rows and analysis.spec.roles.barred and not analysis.supported.all(axis=None):
        # The release could list unsupported people on account of a barred column.
        assert set(analysis.target(cost=0)[~analysis.supported.iloc[:, 0]]) == {"control"}
        del released["profit"]
    for found in (figures(analysis), figures(ls.load(saved(analysis)))):
        assert found.keys() == FIGURES[name].keys()
        for key, expected in released.items():
            assert found[key] == pytest.approx(expected, abs=1e-4), key


def test_the_spec_of_a_released_file_has_its_files_steps_and_method():
    assert ls.load(FOLDER / "joined.liftscope").python().splitlines()[2:7] == [
        "table_1 = ls.read_table('people.csv', blanks=['999'])",
        "table_1 = ls.filter_rows(table_1, column='team', drop=['d'])",
        "table_2 = ls.read_table('orders.csv')",
        "table = ls.join(table_1, table_2, on='id', unmatched='drop')",
        "table = ls.merge_arms(table, column='arm', merges={'Offer': ['treated']})",
    ]
    pilot = ls.load(FOLDER / "split.liftscope")
    assert (pilot.name, pilot.spec.earlier, pilot.spec.settings.recipe) == ("north", "split", "closest")
