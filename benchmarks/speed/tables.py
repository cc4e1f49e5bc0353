"""The kept results as Markdown."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.speed.dashboard import BASELINE
from benchmarks.speed.measure import Line
from benchmarks.speed.studies import Shape

TITLES = {
    "python": "Python",
    "methods": "Python: the other methods",
    "command": "The command",
    "page": "The page",
    "start": "First minutes",
    "peers": "Beside the peers",
    "hillstrom": "Hillstrom",
    "networks": "Networks",
    "ids": "An id among the features",
    "load": "One server under load",
}


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def cell(line: Line | None) -> str:
    if line is None:
        return "–"
    parts = []
    if (seconds := line.get("seconds")) is not None:
        parts.append(f"{seconds:.{0 if seconds >= 10 else 1 if seconds >= 1 else 2}f} s")
    if line.get("peak"):
        parts.append(f"{line['peak'] / 1e9:.2f} GB")
    if "sent" in line:
        parts.append(f"{line['sent'] / 1e3:,.0f} kB")
    return ", ".join(parts)


def by_size(lines: Sequence[Line]) -> str:
    found = {(line["job"], line["size"]): line for line in lines}
    jobs, sizes = (list(dict.fromkeys(names)) for names in zip(*found, strict=True))
    sizes.sort(key=lambda size: (not size.endswith("× 30"), len(size), size))
    return table(["", *sizes], [[job, *(cell(found.get((job, size))) for size in sizes)] for job in jobs])


def _controls(lines: Sequence[Line]) -> list[tuple[Line, Line, float]]:
    """Each page and control at the baseline and at the most rows, and the ratio of their times."""
    base = {line["job"]: line for line in lines if "sent" in line and line["size"] == str(BASELINE)}
    others = [line for line in lines if "sent" in line and line["size"] != str(BASELINE)]
    most = max((line["size"] for line in others), key=lambda size: (len(size), size), default="")
    pairs = [(base[line["job"]], line) for line in others if line["size"] == most and line["job"] in base]
    return [(small, large, large["seconds"] / small["seconds"]) for small, large in pairs]


def _ratios(kept: Mapping[str, Sequence[Line]]) -> Iterator[list[str]]:
    found = {(part, line["job"], line["size"]): line for part, lines in kept.items() for line in lines}
    for job, part, size, ours, theirs in (
        ("Auto on Hillstrom", "hillstrom", "Hillstrom", "Auto", "Peer at its defaults"),
        ("X-learner on Hillstrom", "hillstrom", "Hillstrom", "X-learner", "Peer with XGBoost"),
        ("Ten TARNets on IHDP", "networks", "IHDP", "Ten TARNets at once", "Ten TARNets in turn"),
    ):
        if (fast := found.get((part, ours, size))) and (slow := found.get((part, theirs, size))):
            ratio = slow["seconds"] / fast["seconds"]
            yield [job, theirs, f"{ratio:.1f}× as fast"]
    small, large = (found.get(("python", "Auto", str(Shape(rows)))) for rows in (100_000, 1_000_000))
    if small and large:
        ratio, peak = large["seconds"] / small["seconds"], large["peak"] / 1e9
        measured = f"{ratio:.1f}× the time, {peak:.1f} GB"
        yield [f"Auto at {large['size']}", small["size"], measured]
    if controls := _controls(kept.get("page", ())):
        small, large, ratio = max(controls, key=lambda one: one[2])
        sent = max(one[1]["sent"] for one in controls)
        measured = f"{ratio:.1f}× the time ({large['job']}), {sent / 1e6:.2f} MB"
        job = f"The worst page or control at {large['size']}"
        yield [job, small["size"], measured]


def markdown(kept: Mapping[str, Sequence[Line]]) -> str:
    sections = {}
    if ratios := list(_ratios(kept)):
        sections["Ratios"] = table(["Job", "Against", "Measured"], ratios)
    for part, title in TITLES.items():
        if lines := [line for line in kept.get(part, ()) if "sent" not in line]:
            ordered = sorted(lines, key=lambda line: line["job"]) if part == "peers" else lines
            sections[title] = by_size(ordered)
    if controls := _controls(kept.get("page", ())):
        rows = [[small["job"], cell(small), cell(large), f"{ratio:.1f}"] for small, large, ratio in controls]
        head = ["", controls[0][0]["size"], controls[0][1]["size"], "Ratio"]
        sections["Pages and controls after a fit"] = table(head, rows)
    return "\n\n".join(f"### {title}\n\n{body}" for title, body in sections.items())
