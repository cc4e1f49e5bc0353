import os
import signal

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import liftscope as ls
from liftscope.scoring.folders import score_folder

TERMS = {"cost": 1, "budget": 333}


@pytest.fixture
def folder(people, tmp_path):
    (tmp_path / "base").mkdir()
    for number, start in enumerate(range(0, len(people), 125)):
        people.iloc[start : start + 125].to_parquet(tmp_path / "base" / f"{number:02d}.parquet", index=False)
    return tmp_path / "base"


@pytest.fixture
def scorer(analysis):
    return analysis.with_terms(**TERMS).scorer


def test_a_folder_shares_one_budget_as_one_table_would(analysis, people, scorer, folder, tmp_path):
    score_folder(scorer, folder, tmp_path / "all.csv")
    scored = pd.read_csv(tmp_path / "all.csv")
    assert scored["id"].tolist() == people["id"].tolist()
    assert scored["recommended_arm"].tolist() == analysis.target(people, **TERMS).tolist()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.csv", "base"]


def test_a_folder_is_never_written_into_or_over(scorer, folder, tmp_path):
    for out, cause in [(folder, "inside"), (folder / "all.csv", "inside"), (tmp_path, "exists already")]:
        with pytest.raises(ls.InputError, match=cause):
            score_folder(scorer, folder, out)


def test_a_worker_killed_part_way_loses_and_doubles_no_row(people, scorer, folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        workers, killed = client.run(os.getpid), []

        def kill_one_at_work(done, stage):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if stage == "Scoring" and busy and not killed:
                os.kill(workers[busy[0]], signal.SIGKILL)
                killed.append(done)

        found = score_folder(
            scorer,
            folder,
            tmp_path / "cluster",
            scheduler=cluster.scheduler_address,
            progress=kill_one_at_work,
        )
    assert len(set(workers.values())) == 2 and killed[0] < 1
    score_folder(scorer, folder, tmp_path / "here")
    scored = pd.read_parquet(tmp_path / "cluster")
    assert scored["id"].tolist() == people["id"].tolist()
    assert_frame_equal(scored, pd.read_parquet(tmp_path / "here"))
    assert (found.rows, found.treated.total()) == (len(people), 333)
    assert sorted(os.listdir(tmp_path / "cluster")) == sorted(os.listdir(folder))
