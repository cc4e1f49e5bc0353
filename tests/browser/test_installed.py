"""The `liftscope` command, run outside the checkout. LIFTSCOPE_COMMAND names another installation's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from liftscope.simulate.samples import TRAINING

COMMAND = os.environ.get("LIFTSCOPE_COMMAND") or shutil.which("liftscope", path=Path(sys.executable).parent)


def test_the_command_serves_the_dashboard_with_its_theme_and_samples(new_server, new_tab, tmp_path):
    tab = new_tab(new_server(command=[COMMAND]), color_scheme="dark").visit()
    expect(tab.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(16, 22, 31)")
    tab.page.locator(".st-key-sample_training button:visible").click()
    tab.see("“Course” raised “productivity”")
    assert list(tmp_path.iterdir()) == []


def test_the_command_analyses_a_file(tmp_path):
    roles = ["--treatment", "training", "--control", "No course", "--outcome", "productivity"]
    options = ["--features", "age", "engagement", "--method", "t", "--base", "linear", "--out", "out"]
    subprocess.run([COMMAND, "analyze", TRAINING.path, *roles, *options], cwd=tmp_path, check=True)
    assert "Course" in json.dumps(json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8")))
    assert (tmp_path / "out" / "report.html").stat().st_size > 0
