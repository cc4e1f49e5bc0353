import html
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import liftscope as ls
from liftscope import cli
from liftscope.reporting.effect_sentences import headline
from liftscope.simulate import trial

ROLES = "--treatment arm --control 0 --outcome outcome --features x1 x2"
QUICK = f"{ROLES} --method t --base linear"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = trial(400, columns=2, arms=["0", "5", "10"], effect="step", size=3).table
    table = table.assign(key=[f"{number:04d}" for number in range(400)], left=["Stayed", "Left"] * 200)
    table.loc[2, "arm"] = None
    table.to_csv("study.csv", index=False)
    return table


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        returned = cli.main(line.split())
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run


def test_analyze_gives_one_average_effect_in_all_that_it_prints_and_writes(command, study):
    printed = command(f"analyze study.csv {QUICK} --id key --randomized --out new/out")
    out = Path("new/out")
    assert {path.name for path in out.iterdir()} == set(cli.results.FILES)
    roles = {"treatment": "arm", "control": 0, "outcome": "outcome", "features": ["x1", "x2"]}
    direct = ls.analyze(ls.read_table("study.csv"), **roles, randomized=True, method="x", base="linear")
    summary = json.loads((out / "summary.json").read_text(), parse_constant=pytest.fail)
    saved = ls.load(out / "analysis.liftscope")
    assert [one["estimate"] for one in summary["average_effects"]] == direct.average_effects[
        "estimate"
    ].tolist()
    assert saved.average_effects.equals(direct.average_effects)
    for found in direct.result.findings:
        assert headline(direct.result.design, found) in printed.out
        assert headline(direct.result.design, found) in html.unescape((out / "report.html").read_text())
    effects = pd.read_csv(out / "effects.csv", dtype={"key": str})
    assert set(effects) == {"key", "5", "10", "status"}
    assert effects["key"].tolist() == study["key"].tolist()
    assert effects["5"].tolist() == pytest.approx(saved.effects[5].tolist(), nan_ok=True)
    assert "1 row: no arm" in printed.out and printed.err == ""


def test_filtered_rows_keep_their_lines_and_settings_carry_to_another_outcome(command, study):
    command(f"analyze study.csv {QUICK} --filter x1>0 --drop-arms 10 --without-rows --out a")
    command(
        "analyze study.csv --like a/analysis.liftscope --outcome left --success Left "
        "--lower-is-better --out b"
    )
    for out in "ab":
        effects = pd.read_csv(f"{out}/effects.csv")
        assert effects["row"].tolist() == list(range(1, 401))
        assert (effects["status"] == "left out: filtered").equals((study["x1"] <= 0) | (study["arm"] == "10"))
    first, second = (ls.load(f"{out}/analysis.liftscope").result for out in "ab")
    assert first.rows is None and second.settings == first.settings
    assert (second.design.success, second.design.roles.higher_is_better) == ("Left", False)


def test_score_treats_within_the_budget_and_warns_of_the_column_that_differs(command, study):
    command(f"analyze study.csv {QUICK} --id key --cost 1 --out out")
    assert len(pd.read_csv("out/targets.csv")) == 400
    study[["x2", "key", "x1"]].assign(x2=study["x2"] + 2).to_excel("new.xlsx", index=False)
    printed = command(
        "score out/analysis.liftscope new.xlsx --cost 5=1 10=2 --value 3 --budget 50 --out s.xlsx"
    )
    scored = pd.read_excel("s.xlsx", engine="openpyxl", dtype={"key": str})
    assert scored["key"].tolist() == study["key"].tolist()
    assert 48 <= scored["expected_cost"].sum() <= 50
    assert "“x2”" in printed.err and "“x1”" not in printed.err


def test_transfer_takes_a_split_file_or_files_or_the_sources_that_it_saved(command, study):
    sites = study.assign(site=["a", "a", "b", "b"] * 100).query("arm != '10'")
    sites.to_csv("sites.csv", index=False)
    for site, part in sites.groupby("site"):
        part.to_csv(f"{site}.csv", index=False)
    command(
        f"analyze sites.csv {ROLES} --recipe closest --method transfer --split-by site --target a --out split"
    )
    command(f"analyze a.csv {ROLES} --recipe closest --sources b.csv --out files")
    command(f"analyze a.csv {ROLES} --recipe closest --sources files/sources.liftscope --out saved")
    split, files, saved = (pd.read_csv(f"{out}/effects.csv")["5"] for out in ("split", "files", "saved"))
    assert split.equals(files) and files.equals(saved)
    assert json.loads(Path("split/summary.json").read_text())["affinity"][0]["source"] == "b"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"analyze absent.csv {QUICK} --out out", "no file 'absent.csv'"),
        ("analyze study.csv --treatment arm --out out", "Give --outcome"),
        (f"analyze study.csv {QUICK}", "--out"),
        (f"analyze study.csv {QUICK} --features x3 --out out", "no column 'x3'"),
        (f"analyze study.csv {QUICK} --outcome left --out out", "Stayed"),
        (f"analyze study.csv {QUICK} --method best --out out", "Unknown method"),
        (f"analyze study.csv {QUICK} --method transfer --out out", "--sources"),
        (f"analyze study.csv {QUICK} --split-by left --out out", "--target"),
        (f"analyze study.csv {QUICK} --cost 7=1 --out out", "'7'"),
        (f"analyze study.csv {QUICK} --out study.csv", "not a folder"),
        ("score study.csv study.csv --out study.csv", "overwrite an input"),
        ("score study.csv study.csv --out new.csv", "not a file that Liftscope saved"),
        ("analyse", "analyze"),
    ],
)
def test_a_refusal_is_one_message_and_status_2_and_writes_nothing(command, line, cause):
    printed = command(line, status=2)
    assert printed.out == "" and printed.err.count("\n") == 1 and cause in printed.err
    assert [path.name for path in Path().iterdir()] == ["study.csv"]


def test_without_a_command_the_flags_go_to_the_dashboard(command, monkeypatch):
    launched = []
    monkeypatch.setattr(cli, "launch", launched.append)
    command("")
    command("--server.port 8600")
    assert launched == [[], ["--server.port", "8600"]]


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, liftscope.cli; print({'pandas', 'sklearn', 'torch', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_reader_that_stops_early_causes_no_traceback():
    program = [sys.executable, "-c", "from liftscope.cli import main; raise SystemExit(main())"]
    line = [*program, *f"analyze study.csv {QUICK} --out out".split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 0
    assert Path("out/effects.csv").exists()


def test_a_run_without_costs_leaves_no_earlier_list_beside_its_results(command):
    command(f"analyze study.csv {QUICK} --cost 1 --out out")
    assert Path("out/targets.csv").exists()
    command(f"analyze study.csv {QUICK} --out out")
    assert {path.name for path in Path("out").iterdir()} == set(cli.results.FILES)
    Path("out/targets.csv").write_text("my own\n")
    command(f"analyze study.csv {QUICK} --out out")
    assert Path("out/targets.csv").read_text() == "my own\n"


def test_saved_terms_are_used_until_a_cost_starts_them_afresh(command):
    def spent(flags):
        command(f"score out/analysis.liftscope study.csv --out scores.csv {flags}")
        return pd.read_csv("scores.csv")["expected_cost"].sum()

    command(f"analyze study.csv {QUICK} --cost 1 --value 3 --budget 50 --out out")
    assert (spent(""), spent("--budget 20")) == (50, 20)
    assert spent("--cost 1 --value 3") > 100


def test_a_question_names_the_flag_that_answers_it(command, study):
    study.assign(outcome=study["outcome"].abs().where(study["x1"] > 0)).to_csv("blanks.csv", index=False)
    refusal = command(f"analyze blanks.csv {QUICK} --out out", status=2).err
    assert refusal.endswith("Give --blank-outcome zero or unknown.\n")
    assert "blank_outcome" not in refusal


def test_like_reads_a_joined_file_by_its_own_layout(command, study):
    people = study[["key", "arm", "x1", "x2"]].to_csv(index=False, sep=";")
    Path("people.csv").write_text(f"Spring export\n\n{people}")
    study[["key", "outcome"]].to_csv("orders.csv", index=False)
    joined = "analyze people.csv --join orders.csv --on key"
    command(f"{joined} {QUICK} --header-row 3 --separator semicolon --out first")
    command(f"{joined} --like first/analysis.liftscope --out second")
    assert Path("first/effects.csv").read_bytes() == Path("second/effects.csv").read_bytes()


def test_a_budget_is_refused_where_the_saved_terms_have_no_cost(command):
    command(f"analyze study.csv {QUICK} --head-count 10 --out out")
    refusal = command("score out/analysis.liftscope study.csv --budget 10 --out new.csv", 2)
    assert "A budget needs --cost" in refusal.err
