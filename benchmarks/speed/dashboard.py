"""Every feature through the page; each page and control after a fit; and a server under load."""

import shutil
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.browser import Tab, cold_server
from benchmarks.speed.library import SMALL, name_of
from benchmarks.speed.measure import Clock, Line, with_peaks
from benchmarks.speed.studies import Run, Shape
from liftscope.simulate.samples import SAMPLES

BASELINE = Shape(10_000)
CONFIRM, RESULT = "Confirm and analyse", "A closer look"
VISITORS = 5


def start_part(run: Run) -> Iterator[Line]:
    """Each sample has a cold server, and a visitor who reads the first page for three seconds."""
    clock, launches, visits = Clock("Cold server"), [], []
    for sample in SAMPLES.values():
        with cold_server(run.folder) as server:
            tab = server.tab()
            launches.append(server.seconds)
            visits.append(tab.visit()[0])
            time.sleep(3)
            button = tab.page.locator(f".st-key-sample_{sample.key} button")
            seconds, _ = tab.do(button.click, "Task affinity" if sample.split_by else RESULT)
            clock.add(f"{sample.title}, from click to result", seconds)
    clock.add("From launch until the server listens", median(launches))
    clock.add("First page", median(visits))
    yield from clock.lines


def page_part(run: Run) -> Iterator[Line]:
    """A line with `sent` is a page or a control; the others are features."""
    for shape in dict.fromkeys([BASELINE, *(run.shapes if run.full else run.plain)]):
        clock, file, saved = Clock(shape), run.csv(shape), run.path(shape, "_page.liftscope")
        with cold_server(run.folder) as server:
            tab = server.tab()
            tab.visit()
            time.sleep(2)
            with clock("Upload, read and suggest roles"):
                tab.upload(file, CONFIRM)
            with clock("Auto"):
                tab.do(tab.button(CONFIRM).click, RESULT)
            toured = shape in (BASELINE, *run.plain[-1:])
            if toured:
                for job, *timed in _tour(tab):
                    clock.add(job, median(one[0] for one in timed), sent=max(one[1] for one in timed))
            else:
                tab.go("Targeting")
                tab.type("Value of", 1)
                tab.type("Cost of", 0.5)
            with clock("Choose among a new file"):
                tab.upload(file, "Choosing among the people in")
            if toured:
                timed = [tab.type("Budget", shape.rows // share) for share in (11, 12, 13)]
                seconds, sent = zip(*timed, strict=True)
                clock.add("Targeting: a budget for a new file", median(seconds), sent=max(sent))
            tab.go("Share")
            with clock("Report"):
                tab.download("Download the report")
            with clock("Scored table as CSV"):
                tab.download("CSV")
            with clock("Save"):
                kept = tab.download("Save the analysis")
            shutil.move(kept, saved)
            with clock("Score a new file"):
                tab.upload(file, "Download the scores as CSV")
            if shape != BASELINE and shape in run.plain and shape.rows <= SMALL:
                _each_method(tab, run, clock)
            tab.go("Start")
            with clock("Open"):
                tab.upload(saved, RESULT, place=1)
            yield from with_peaks(clock.lines, server.watch)


def _tour(tab: Tab) -> Iterator[tuple]:
    """Every choice is made for the first time, so none is answered from memory."""
    three = ("x3", "x4", "x5")
    yield "Effects: a column", *(tab.choose("Column", name) for name in three)
    yield "Effects: the view of a group", tab.view("A group")
    yield "Effects: a group", *(tab.choose("Describe the group by", name) for name in ("x6", "x7", "x8"))
    yield "Effects: the view of a person", tab.view("One person")
    yield "Effects: a person", *(tab.type("id", f"C{number}") for number in (5, 6, 7))
    yield "Effects: the treated", tab.view("The treated")
    yield "Trust", tab.go("Trust")
    yield "Trust: a view", *map(tab.view, ("Balance", "Adjustment", "Held-out test"))
    yield "Segments", tab.go("Segments")
    yield "Segments: the view of a column", tab.view("By a column")
    yield "Segments: a column", *(tab.choose("Column", name) for name in ("x9", "x10", "x11"))
    yield "Segments: the view of two columns", tab.view("By two columns")
    yield "Segments: a second column", *(tab.choose("Across", name) for name in ("x12", "x13", "x14"))
    yield "Segments: the view of a person", tab.view("One person")
    yield "Segments: a person", *(tab.type("id", f"C{number}") for number in (8, 9, 10))
    yield "Targeting", tab.go("Targeting")
    tab.type("Value of", 1)
    yield "Targeting: a cost", *(tab.type("Cost of", cost) for cost in (0.3, 0.4, 0.5))
    yield "Targeting: a limit", tab.choose("Limit", "Budget")
    tab.type("Budget", 201)
    yield "Targeting: a budget", *(tab.type("Budget", budget) for budget in (301, 401, 501))
    yield "Targeting: who is reached", tab.view("Who is reached")
    yield "Targeting: a group reached", *(tab.choose("Group by", name) for name in three)
    yield "Targeting: the list", tab.view("The list")
    yield "Targeting: a budget with the list open", *(tab.type("Budget", one) for one in (601, 701, 801))
    for title in ("Share", "Model", "Data", "Transfer", "Start", "Effects"):
        yield title, tab.go(title)
    tab.go("Targeting")


def _pick(tab: Tab, method: str) -> None:
    tab.do(tab.page.get_by_test_id("stRadio").get_by_text(name_of(method), exact=True).click)


def _each_method(tab: Tab, run: Run, clock: Clock) -> None:
    tab.go("Model")
    for number, method in enumerate((one for one in run.methods if one != "transfer"), 2):
        _pick(tab, method)
        with clock(name_of(method)):
            tab.do(tab.button("Run the analysis").click, f"Run {number}:")
    if "transfer" in run.methods:
        tab.go("Transfer")
        tab.choose("The column that names the study", "site")
        tab.choose("The target", "pilot (200 rows)")
        with clock("TARNet transfer, with its earlier studies"):
            tab.do(tab.button("Run transfer").click, "Task affinity")


def load_part(run: Run) -> Iterator[Line]:
    """Five visitors fit at once. Then the first goes on, with Auto on a new file, then four T-learners."""
    shape, clock = Shape(2_000, columns=10), Clock("2,000 × 10")
    with cold_server(run.folder) as server:
        *tabs, reader = (server.tab() for _ in range(VISITORS + 1))
        for size, tab in enumerate([*tabs, reader], 1):
            tab.visit()
            tab.upload(run.csv(shape, size=10 * size), CONFIRM)
        with clock("Five visitors fit at once"):
            for tab in tabs:
                tab.button(CONFIRM).click()
            meanwhile = [reader.go(title)[0] for title in ("Model", "Start", "Data")]
            for tab in tabs:
                tab.wait(RESULT)
        clock.add("A sixth visitor's page meanwhile", median(meanwhile))
        for size, tab in enumerate(tabs, 1):
            headline = tab.page.get_by_test_id("stMain").locator("h2").first.inner_text()
            if round(float(headline.split(" by ")[1].split()[0]) / 10) != size:
                raise RuntimeError(f"Visitor {size} got another's answer: {headline}")
        for other in (*tabs[1:], reader):
            other.page.context.close()
        yield from with_peaks(clock.lines, server.watch)

        tab = tabs[0]
        for number in range(2, run.analyses + 1):
            if number % 5 == 1:
                tab.go("Start")
                tab.upload(run.csv(shape, seed=number), CONFIRM)
                tab.do(tab.button(CONFIRM).click, RESULT)
                tab.go("Targeting")
            else:
                if number % 5 == 2:
                    tab.go("Model")
                    _pick(tab, "t")
                tab.do(tab.button("Run the analysis").click, f"Run {number}:")
            if number % 10 == 0 or number == run.analyses:
                resident = server.watch.process.memory_info().rss
                yield {"job": f"Memory after {number} analyses", "size": clock.size, "peak": resident}
