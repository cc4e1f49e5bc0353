import gc
import io
import threading
import weakref
from copy import deepcopy

import pytest

import liftscope as ls
from liftscope.reporting.effect_sentences import headline
from liftscope.reporting.numbers import number
from liftscope.simulate import trial
from ui.jobs import QUEUE, Job
from ui.store import STORE, bytes_held
from ui.workspace import MOST_RUNS

EFFECTS_VIEWS = ["Along a column", "A group", "One person", "The treated", "All treatments"]
TRUST_VIEWS = ["Overlap", "Balance", "Adjustment", "Held-out test", "Placebo and hidden causes"]


def prepare(visitor, study, table=None, **roles):
    """As the Data page would leave it, with a quick method picked on the Model page."""
    draft = visitor.upload(study=study.table if table is None else table).space.draft
    draft.adopt(draft.spec.with_arguments(**study.roles | roles, method="t", base="linear"))
    return visitor.open("model")


def fit(visitor, study, table=None, **roles):
    return prepare(visitor, study, table, **roles).click("Run the analysis").wait()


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
    visitor.open("effects").set("Treatment", "B")
    visitor.run()
    assert headline(result.design, result.findings[1]) in visitor.reload().open("effects").text


@pytest.mark.parametrize("quick_rows", [0, 1000])
def test_the_job_prepares_segments_and_a_policy_so_that_no_page_has_to(visitor, monkeypatch, quick_rows):
    monkeypatch.setattr("ui.fitting.QUICK_ROWS", quick_rows)
    analysis = fit(visitor, trial(400)).space.run.analysis
    assert quick_rows or "decisions" in analysis._latest
    QUEUE.submit(following := Job("following"), lambda _: None)
    assert following.ended.wait(120)
    assert "decisions" in analysis._latest


def test_each_view_draws_and_is_computed_once(visitor, monkeypatch):
    fit(visitor, trial(600, arms=3, effect="linear", confounding=0.2))
    assert [visitor.tab("effects", name).charts for name in EFFECTS_VIEWS] == [2, 1, 1, 1, 2]
    assert [visitor.tab("trust", name).charts for name in TRUST_VIEWS] == [1, 1, 1, 2, 1]
    monkeypatch.setattr("liftscope.reporting.views.explore.group_effects", None)
    assert visitor.tab("effects", "Along a column").charts == 2


def test_a_group_gets_its_own_interval_unless_it_is_too_small(visitor):
    study = trial(800, effect="step", noise=0.1)
    table = study.table.assign(side=(study.table["x1"] > 0).map({True: "east", False: "west"}))
    fit(visitor, study, table, features=["x2", "side"])
    visitor.tab("effects", "A group").set("Describe the group", ["side"])
    text = visitor.tab("effects", "A group").text
    assert f"For these {(table['side'] == 'east').sum()} people the measured effect is +" in text
    visitor.set("Smallest group", "500")
    assert "too small to show" in visitor.tab("effects", "A group").text


def test_a_person_is_found_by_id(visitor):
    study = trial(400, effect="linear")
    fit(visitor, study, study.table.assign(who=[f"P{row:03}" for row in range(400)]), id="who")
    visitor.tab("effects", "One person").set("who", " P123")
    effect = visitor.space.run.analysis.effects.iloc[123, 0]
    assert f"predicts {number(effect, signed=True)} for" in visitor.tab("effects", "One person").text
    visitor.set("who", "P999")
    assert "No studied row matches" in visitor.tab("effects", "One person").text


def test_a_row_is_found_by_its_number_in_the_file_after_a_filter(visitor):
    study = trial(400, effect="linear")
    prepare(visitor, study, study.table.assign(half=["a", "b"] * 200)).space.draft.add_step(
        "filter_rows", column="half", keep=["b"]
    )
    visitor.click("Run the analysis").wait()
    visitor.tab("effects", "One person").set("Row of the table", "300")
    effect = visitor.space.run.analysis.effects.loc[299].iloc[0]
    assert f"predicts {number(effect, signed=True)} for" in visitor.tab("effects", "One person").text


def test_a_problem_stands_beside_the_headline_and_opens_trust(visitor):
    study = trial(300)
    fit(visitor, study, study.table.assign(group=study.table["arm"]), features=["x1", "group"])
    for page in ("effects", "trust"):
        assert "copy of the treatment" in visitor.open(page).app.error[0].value
    assert visitor.app.header[0].value.startswith("The checks found 1 problem")


def test_a_change_dates_the_result_until_it_is_taken_back(visitor):
    run = fit(visitor, trial(300)).space.run
    assert "Out of date" not in visitor.open("effects").text
    assert "Out of date" in visitor.open("data").set("Control", "treated").open("effects").text
    assert "Out of date" not in visitor.open("data").set("Control", "control").open("effects").text
    assert "you have changed the data" in visitor.upload(other=trial(200).table).open("effects").text
    assert "Out of date" not in visitor.click("Go back to this result's data and settings").text
    assert visitor.space.runs == [run]


def test_a_failed_fit_says_why_and_leaves_the_last_result(visitor, monkeypatch):
    def refuse(*_):
        raise ls.InputError("No overlap.")

    run = fit(visitor, trial(300)).space.run
    monkeypatch.setattr("liftscope.analysis.run", refuse)
    assert visitor.open("model").click("Run the analysis").wait().app.error[0].value == "No overlap."
    assert visitor.space.runs == [run]


def test_an_opened_analysis_is_dated_by_an_upload_even_one_that_awaits_an_answer(visitor):
    study = trial(300)
    visitor.arrive(ls.analyze(study.table, **study.roles, method="t", base="linear"), "effects")
    assert "Out of date" not in visitor.open("data").open("effects").text
    people = study.table.rename_axis("id").reset_index()
    visitor.upload(people=people.drop(columns="outcome"), sales=people[["id", "outcome"]][5:])
    assert "Out of date" in visitor.open("effects").text


def test_runs_on_another_table_are_kept_apart_and_a_dropped_run_is_told(visitor):
    fit(visitor, trial(200, seed=1))
    assert len(fit(visitor, trial(200, seed=2)).open("model").app.table[0].value) == 1
    assert "Not compared here: 1 run" in visitor.text
    for _ in range(MOST_RUNS - 2):
        visitor.click("Run the analysis").wait()
    assert "take the place of the oldest" in visitor.text
    visitor.click("Run the analysis")
    told = [one.value for one in visitor.app.toast]
    assert any("Run 1" in one for one in (*told, *(one.value for one in visitor.wait().app.toast)))


def test_runs_stand_side_by_side_and_any_can_be_shown(visitor):
    fit(visitor, trial(300)).open("model").set("Method", "s")
    visitor.click("Run the analysis").wait()
    table = visitor.app.table[0].value
    assert table["Run"].tolist() == ["Run 1: T-learner, linear model", "Run 2: S-learner, linear model"]
    assert table["Average effect"].nunique() == 1
    visitor.set("The run that", 1)
    assert visitor.run().space.run.number == 1


def test_a_sample_is_one_click_from_its_result_its_truth_and_what_auto_tried(visitor):
    assert "“Course” raised “productivity”" in visitor.click("sample_training").wait().text
    assert "The data is simulated" in visitor.tab("effects", "Against the truth").text
    assert "Most weight went to" in visitor.open("model").text
    assert "Out of date" not in visitor.open("data").open("effects").text

    visitor.open("data").set("Control", "Course")
    visitor.open("model").set("Method", "t")
    assert visitor.click("Run the analysis").wait().space.run.truth is None


def test_the_pilot_sample_borrows_and_is_compared_with_its_own_truth(visitor):
    run = visitor.click("sample_pilot").wait().space.run
    assert "If Portugal behaves like" in visitor.open("effects").text
    assert run.truth.index.equals(run.analysis.effects.index)
    assert "The data is simulated" in visitor.tab("effects", "Against the truth").text


def test_an_analysis_saved_without_rows_opens_with_a_note(visitor):
    study, file = trial(400, arms=3, confounding=0.2), io.BytesIO()
    analysis = ls.analyze(study.table, **study.roles, method="t", base="linear")
    analysis.save(file, rows=False)
    visitor.drop("A saved analysis", "spring.liftscope", file.getvalue())
    assert headline(analysis.result.design, analysis.result.findings[0]) in visitor.run().wait().text
    notes = ["saved without its rows" in visitor.tab("effects", name).text for name in EFFECTS_VIEWS]
    assert notes == [True, True, True, False, False]
    assert all(visitor.tab("trust", name).charts for name in TRUST_VIEWS)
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
        assert (
            headline(run.analysis.result.design, run.analysis.result.findings[0])
            in visitor.open("effects").text
        )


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

    def run(*_):
        copy = deepcopy(analysis)
        made.append(weakref.ref(copy.result))
        return copy

    monkeypatch.setattr("liftscope.analysis.run", run)
    fit(visitor, study).open("model")
    for _ in range(49):
        visitor.click("Run the analysis").wait()
        sizes.append(bytes_held(STORE.open(visitor.space.key)))
    gc.collect()
    assert len(made) == 50
    assert sum(result() is not None for result in made) == MOST_RUNS
    assert max(sizes) < 2 * sizes[MOST_RUNS]
