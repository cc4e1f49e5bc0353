import gc
import io
import threading
import weakref
from copy import deepcopy
from dataclasses import replace

import pytest

import liftscope as ls
from _jobs import QUEUE, Job
from _store import STORE, bytes_held
from _workspace import MOST_RUNS
from liftscope.data.roles import Roles
from liftscope.present.effect_sentences import headline
from liftscope.present.numbers import number
from liftscope.simulate import trial

EFFECTS_VIEWS = ["Along a column", "A group", "One person", "The treated", "All treatments"]
TRUST_VIEWS = ["Overlap", "Balance", "Adjustment", "Held-out test", "Placebo and hidden causes"]


def prepare(visitor, study, table=None, **roles):
    """As the Data page would leave it, with a quick method picked on the Model page."""
    visitor.space.set_table(study.table if table is None else table, "study.csv")
    visitor.space.roles = Roles(**study.roles | roles)
    visitor.space.settings |= {"model_method": "t", "model_base": "linear"}
    return visitor.open("model")


def fit(visitor, study, table=None, **roles):
    return prepare(visitor, study, table, **roles).click("Run the analysis").wait()


def view(visitor, page, name):
    visitor.open(page).app.session_state[f"{page}_view"] = name
    return visitor.run()


def stay(visitor, page, name):
    """Rerun with a control changed. AppTest forgets which tab is open."""
    visitor.app.session_state[f"{page}_view"] = name
    return visitor.run()


def charts(visitor):
    return len(visitor.app.get("plotly_chart"))


@pytest.fixture
def blocked_queue():
    """Holds the queue until it is called."""
    release = threading.Event()
    QUEUE.submit(Job("somebody else's"), lambda _: release.wait(120))
    yield release.set
    release.set()


def test_a_fit_ends_on_effects_with_the_librarys_own_answer_and_survives_a_reload(visitor):
    study = trial(400, arms=3, effect="linear")
    result = ls.analyze(study.table, **study.roles, method="t", base="linear").result
    assert headline(result.design, result.findings[0]) in fit(visitor, study).text
    visitor.open("effects").app.segmented_control(key="arm").set_value("B")
    visitor.run()
    assert headline(result.design, result.findings[1]) in visitor.reload().open("effects").text


@pytest.mark.parametrize("quick_rows", [0, 1000])
def test_the_job_prepares_segments_and_a_policy_so_that_no_page_has_to(visitor, monkeypatch, quick_rows):
    monkeypatch.setattr("_fitting.QUICK_ROWS", quick_rows)
    analysis = fit(visitor, trial(400)).space.run.analysis
    assert quick_rows or analysis.decided is not None
    QUEUE.submit(following := Job("following"), lambda _: None)
    assert following.ended.wait(120)
    assert analysis.decided is not None


def test_each_view_draws_and_is_computed_once(visitor, monkeypatch):
    fit(visitor, trial(600, arms=3, effect="linear", confounding=0.2))
    assert [charts(view(visitor, "effects", name)) for name in EFFECTS_VIEWS] == [2, 1, 1, 1, 2]
    assert [charts(view(visitor, "trust", name)) for name in TRUST_VIEWS] == [1, 1, 1, 2, 1]
    monkeypatch.setattr("_closer_look.group_effects", None)
    monkeypatch.setattr("_closer_look.bands", None)
    assert charts(view(visitor, "effects", "Along a column")) == 2


def test_a_group_gets_its_own_interval_unless_it_is_too_small(visitor):
    study = trial(800, effect="step", noise=0.1)
    table = study.table.assign(side=(study.table["x1"] > 0).map({True: "east", False: "west"}))
    fit(visitor, study, table, features=["x2", "side"])
    view(visitor, "effects", "A group").app.multiselect(key="effects_group").set_value(["side"])
    text = stay(visitor, "effects", "A group").text
    assert f"For these {(table['side'] == 'east').sum()} people the measured effect is +" in text
    visitor.app.number_input(key="smallest_group").set_value(500)
    assert "too small to show" in stay(visitor, "effects", "A group").text


def test_a_person_is_found_by_id(visitor):
    study = trial(400, effect="linear")
    fit(visitor, study, study.table.assign(who=[f"P{row:03}" for row in range(400)]), id="who")
    view(visitor, "effects", "One person").app.text_input(key="effects_id").set_value(" P123")
    effect = visitor.space.run.analysis.effects.iloc[123, 0]
    assert f"predicts {number(effect, signed=True)} for" in stay(visitor, "effects", "One person").text
    visitor.app.text_input(key="effects_id").set_value("P999")
    assert "No studied row matches" in stay(visitor, "effects", "One person").text


def test_a_row_is_found_by_its_number_in_the_file_after_a_filter(visitor):
    study = trial(400, effect="linear")
    fit(visitor, study, ls.read_table(io.BytesIO(study.table.to_csv(index=False).encode())).iloc[1::2])
    view(visitor, "effects", "One person").app.number_input(key="effects_row").set_value(300)
    effect = visitor.space.run.analysis.effects.loc[299].iloc[0]
    assert f"predicts {number(effect, signed=True)} for" in stay(visitor, "effects", "One person").text


def test_a_problem_stands_beside_the_headline_and_opens_trust(visitor):
    study = trial(300)
    fit(visitor, study, study.table.assign(group=study.table["arm"]), features=["x1", "group"])
    for page in ("effects", "trust"):
        assert "copy of the treatment" in visitor.open(page).app.error[0].value
    assert visitor.app.header[0].value.startswith("The checks found 1 problem")


def test_changed_roles_date_the_result_and_a_refusal_leaves_it_in_place(visitor):
    study = trial(300)
    run = fit(visitor, study).space.run
    assert "Out of date" not in visitor.open("effects").text
    visitor.space.roles = replace(visitor.space.roles, control="nobody")
    assert "Out of date" in visitor.open("effects").text
    visitor.open("model").click("Run the analysis").wait()
    assert "nobody" in visitor.app.error[0].value
    assert visitor.space.runs == [run]


def test_runs_stand_side_by_side_and_any_can_be_shown(visitor):
    fit(visitor, trial(300)).open("model").app.radio(key="model_method").set_value("s")
    visitor.click("Run the analysis").wait()
    table = visitor.app.table[0].value
    assert table["Run"].tolist() == ["Run 1: T-learner, linear model", "Run 2: S-learner, linear model"]
    assert table["Average effect"].nunique() == 1
    visitor.app.selectbox(key="model_run").set_value(1)
    assert visitor.run().space.run.number == 1


def test_a_sample_is_one_click_from_its_result_its_truth_and_what_auto_tried(visitor):
    assert "“Course” raised “productivity”" in visitor.click("sample_training").wait().text
    assert "The data is simulated" in view(visitor, "effects", "Against the truth").text
    assert "Most weight went to" in visitor.open("model").text
    assert "Out of date" not in visitor.open("data").open("effects").text

    visitor.space.roles = replace(visitor.space.roles, control="Course")
    visitor.open("model").app.radio(key="model_method").set_value("t")
    assert visitor.click("Run the analysis").wait().space.run.truth is None


def test_the_pilot_sample_borrows_and_is_compared_with_its_own_truth(visitor):
    run = visitor.click("sample_pilot").wait().space.run
    assert "If Portugal behaves like" in visitor.open("effects").text
    assert run.truth.index.equals(run.analysis.effects.index)
    assert "The data is simulated" in view(visitor, "effects", "Against the truth").text


def test_an_analysis_saved_without_rows_opens_with_a_note(visitor):
    study, file = trial(400, arms=3, confounding=0.2), io.BytesIO()
    analysis = ls.analyze(study.table, **study.roles, method="t", base="linear")
    analysis.save(file, rows=False)
    visitor.app.file_uploader(key="start_saved_0").set_value(
        ("spring.liftscope", file.getvalue(), "application/zip")
    )
    assert headline(analysis.result.design, analysis.result.findings[0]) in visitor.run().wait().text
    notes = ["saved without its rows" in view(visitor, "effects", name).text for name in EFFECTS_VIEWS]
    assert notes == [True, True, True, False, False]
    assert all(charts(view(visitor, "trust", name)) for name in TRUST_VIEWS)
    assert len(visitor.open("model").app.table[0].value) == 1


def test_a_damaged_saved_file_gets_a_message_that_names_it(visitor):
    visitor.app.file_uploader(key="start_saved_0").set_value(("cut.liftscope", b"PK", "application/zip"))
    assert "cut.liftscope" in visitor.run().wait().app.error[0].value


def test_five_visitors_queue_and_each_gets_their_own_answer(new_visitor, blocked_queue):
    visitors = {size: new_visitor() for size in (10, 20, 30, 40, 50)}
    for place, (size, visitor) in enumerate(visitors.items(), start=1):
        prepare(visitor, trial(200, size=size, seed=size)).click("Run the analysis")
        assert f"with {place} job" in visitor.app.get("progress")[0].proto.text
    assert "will appear here" in visitors[10].open("trust").text
    blocked_queue()
    for size, visitor in visitors.items():
        (run,) = visitor.wait().space.runs
        assert run.analysis.average_effects["estimate"].iloc[0] == pytest.approx(size, abs=1)
        assert headline(run.result.design, run.result.findings[0]) in visitor.open("effects").text


def test_cancelling_a_running_fit_stops_it_and_leaves_the_last_result(visitor, monkeypatch):
    run = fit(visitor, trial(200)).space.run
    running, go_on, report = threading.Event(), threading.Event(), Job.report

    def pause(job, fraction, stage):
        if fraction > 0.1:
            running.set()
            go_on.wait(120)
        report(job, fraction, stage)

    monkeypatch.setattr(Job, "report", pause)
    job = visitor.open("model").click("Run the analysis").space.job
    assert running.wait(120)
    visitor.click("cancel_job")
    go_on.set()
    assert (visitor.wait().space.runs, job.state) == ([run], "cancelled")


def test_memory_is_bounded_over_fifty_analyses(visitor, monkeypatch):
    study = trial(200)
    analysis, made, sizes = ls.analyze(study.table, **study.roles, method="t", base="linear"), [], []

    def analyze(*_, **__):
        copy = deepcopy(analysis)
        made.append(weakref.ref(copy.result))
        return copy

    monkeypatch.setattr("liftscope.analysis.analyze", analyze)
    fit(visitor, study).open("model")
    for _ in range(49):
        visitor.click("Run the analysis").wait()
        sizes.append(bytes_held(STORE.open(visitor.space.key)))
    gc.collect()
    assert len(made) == 50
    assert sum(result() is not None for result in made) == MOST_RUNS
    assert max(sizes) < 2 * sizes[MOST_RUNS]
