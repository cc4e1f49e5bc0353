"""An event log added to a list of people, against the same query written by hand in DuckDB."""

import argparse
import resource
import time
from collections.abc import Callable

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import liftscope as ls

QUERY = """
SELECT people.*, totals.* EXCLUDE (id) FROM people LEFT JOIN (
    SELECT id,
        count(*) FILTER (day >= sent AND day < sent + INTERVAL 30 DAY) AS count_after,
        sum(paid) FILTER (day >= sent AND day < sent + INTERVAL 30 DAY) AS paid_after,
        count(*) FILTER (day < sent) AS count_before,
        sum(paid) FILTER (day < sent) AS paid_before,
        date_diff('day', max(day) FILTER (day < sent), any_value(sent)) AS days_since_last
    FROM log JOIN people USING (id) GROUP BY id
) totals USING (id)
"""


def tables(size: int, *, text: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ten events for each person, and 2% more of strangers."""
    random, first = np.random.default_rng(0), pd.Timestamp("2026")

    def ids(numbers: np.ndarray) -> pd.Series:
        prefixed = pc.utf8_replace_slice(pa.array(numbers + 10**6).cast(pa.large_string()), 0, 0, "C")
        return pd.Series(pd.array(prefixed, "str") if text else numbers)

    def days(low: int, high: int, count: int) -> pd.Index:
        return (first + pd.to_timedelta(random.integers(low, high, count), "D")).as_unit("us")

    people = pd.DataFrame({"id": ids(random.permutation(size)), "sent": days(200, 230, size)})
    log = pd.DataFrame(
        {"id": ids(random.integers(size + size // 50, size=10 * size)), "day": days(0, 300, 10 * size)}
    )
    return people, log.assign(paid=random.gamma(2, 20, len(log)).round(2))


def fastest(work: Callable[[], pd.DataFrame]) -> tuple[float, float]:
    """Seconds, and the total that it found."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        total = work()["paid_after"].sum()
        times.append(time.perf_counter() - start)
    return min(times), total


def compare(size: int, *, text: bool) -> str:
    people, log = tables(size, text=text)
    ours = fastest(
        lambda: ls.add_events(people, log, on="id", date="day", start="sent", days=30, amounts=["paid"])
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    with duckdb.connect() as connection:
        for name, table in (("people", people), ("log", log)):
            connection.from_arrow(pa.Table.from_pandas(table)).create(name)
        theirs = fastest(lambda: connection.sql(QUERY).df())
    assert np.isclose(ours[1], theirs[1])
    return (
        f"{ours[0]:.2f} s against {theirs[0]:.2f} s, {ours[0] / theirs[0]:.2f}x the time; peak {peak:.1f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.events", description=__doc__)
    parser.add_argument("--people", type=int, default=1_000_000)
    size = parser.parse_args().people
    for kind in ("text", "number"):
        print(f"{size:,} people, {kind} ids: {compare(size, text=kind == 'text')}")


if __name__ == "__main__":
    main()
