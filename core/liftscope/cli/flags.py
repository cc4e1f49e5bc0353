"""The command's flags. This imports none of the library, so that `--help` and the dashboard start at once."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from functools import partial
from typing import Any

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_ANY: dict[str, Any] = {"nargs": "*", "action": "extend"}
_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def _group(parser: ArgumentParser, title: str) -> Any:
    """A flag that is not given stays absent, so that `analyze` or the saved analysis supplies it."""
    return partial(parser.add_argument_group(title).add_argument, default=SUPPRESS)


def add_analyze_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="+", metavar="FILE", help="the table; with --like, a file in place of each of its own")
    add("--out", required=True, metavar="DIR", help="the folder to write to")
    add("--like", metavar="SAVED", help="start from the settings of this saved analysis")

    add = _group(parser, "roles (the treatment and the outcome are required)")
    add("--treatment", metavar="COLUMN", help="who got what")
    add("--control", metavar="ARM", help="the arm to compare the others with")
    add("--outcome", metavar="COLUMN", help="what happened afterwards")
    add(
        "--features", **_ANY, metavar="COLUMN", help="what was known before treatment (default: as suggested)"
    )
    add("--randomized", "--randomised", action=BooleanOptionalAction, help="arms were assigned at random")
    add("--cluster", metavar="COLUMN", help="the groups that were assigned as wholes: team, store, household")
    add("--id", metavar="COLUMN", help="names each row in the exports")
    add("--success", metavar="VALUE", help="the value of a yes/no outcome that counts")
    add("--higher-is-better", action="store_true", help="more of the outcome is better")
    add("--lower-is-better", dest="higher_is_better", action="store_false", help="less of it is better")
    add("--unit", metavar="TEXT", help="the outcome's unit, such as EUR or hours")
    add("--barred", **_SEVERAL, metavar="COLUMN", help="adjust for these, but never target by them")
    add("--blank-outcome", choices=("zero", "unknown"), help="what a blank outcome means")
    add("--blank-treatment", choices=("control", "unknown"), help="what a blank treatment means")
    add(
        "--shares",
        **_SEVERAL,
        metavar="ARM=SHARE",
        help="a trial's planned split, to test its counts against",
    )
    add("--propensity", **_SEVERAL, metavar="[ARM=]COLUMN", help="each row's known chance of a treated arm")
    add("--weights", metavar="COLUMN", help="how many people each row stands for")

    add = _group(parser, "dates as the treatment or the outcome, and before and after")
    add("--time", metavar="COLUMN", help="the period, where each --id has a row for each")
    add("--start", metavar="WHEN", help="a date, or a column of dates, from which time is counted")
    add("--landmark", type=int, metavar="DAYS", help="from the start to the day on which arms are fixed")
    add("--days", type=int, metavar="DAYS", help="in which the outcome's date counts, from then")
    add("--until", metavar="DATE", help="the records' last day")

    add = _group(parser, "answers to questions about the study (give one only when asked)")
    add("--timing", **_SEVERAL, metavar="COLUMN=WHEN", help="before or after the treatment began")
    add("--repeated-rows", choices=("once", "keep"), help="rows that are copies of others")
    add("--both-arms", choices=("first", "drop", "keep"), help="people who are in two arms")
    add("--panel", choices=("same", "separate"), help="whether rows follow the same units over time")
    add("--attendance", choices=("offer", "keep"), help="a treatment that only those with an offer took")
    add("--had-to-stay", choices=("yes", "no"), help="whether people had to stay in order to be treated")
    add("--ramp-up", choices=("periods", "none"), help="a share treated that changes along the table")
    add("--uneven-split", choices=("lost", "keep"), help="arms whose sizes are not as planned")
    add("--pre-trend", choices=("continues", "passing", "none"), help="a gap that moved before the start")
    add("--whole-groups", choices=("no",), help="never take a column for the cluster")

    add = _group(parser, "method")
    add("--method", metavar="NAME", help="auto (default), s, t, x, r, dr, tarnet or transfer")
    add("--base", choices=("boosting", "forest", "linear"), help="the base learner of s, t, x, r and dr")
    add("--alpha", type=float, help="the weight of TARNet's balance penalty")
    add("--seed", type=int, metavar="N", help="the same seed gives the same result (default: 0)")

    add = _group(parser, "transfer from earlier studies")
    add("--sources", nargs="+", default=[], metavar="FILE", help="a table for each study, or fitted sources")
    add("--split-by", default=None, metavar="COLUMN", help="the column of FILE that names each row's study")
    add("--target", default=None, metavar="VALUE", help="the study to analyse; the others are the sources")
    add("--recipe", choices=("blend", "closest"), help="blend them (default), or fine-tune the closest")
    add("--source", metavar="NAME", help="borrow from this study only")

    add = _group(parser, "what is written")
    add("--without-rows", action="store_true", default=False, help="save no row of the data")
    add(
        "--smallest-group",
        type=int,
        dest="smallest",
        metavar="N",
        help="show no outcome for fewer people (default: 10)",
    )
    add("--among", default=None, metavar="FILE", help="list and plan for these people, not those studied")
    _add_terms(parser)
    add_reading_arguments(parser)


def add_score_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("saved", metavar="SAVED", help="a saved analysis (.liftscope)")
    add("file", metavar="FILE", help="the new people: a file of any length, or a folder of Parquet files")
    add("--out", required=True, help="a .csv, .xlsx or .parquet file; for a folder, also a new folder")
    add("--scheduler", metavar="ADDRESS", help="score the folder on this Dask cluster")
    _add_terms(parser)
    add_reading_arguments(parser, preparing=False)


def _add_terms(parser: ArgumentParser) -> None:
    add = _group(parser, "whom to treat")
    add("--cost", **_SEVERAL, metavar="[ARM=]AMOUNT", help="one for all arms, or one for each")
    add("--cost-per", **_SEVERAL, metavar="[ARM=]BASIS", help="person (default) or redemption")
    add("--value", type=float, metavar="AMOUNT", help="the worth of one unit of a better outcome")
    add("--budget", type=float, metavar="AMOUNT", help="the most to spend")
    add("--head-count", type=int, metavar="N", help="the most people to treat")
    add("--currency", metavar="SIGN", help="for writing amounts, such as EUR")
    add(
        "--borrow",
        action=BooleanOptionalAction,
        help="for a pilot: assume that it behaves like the close earlier studies",
    )


def add_reading_arguments(parser: ArgumentParser, *, preparing: bool = True) -> None:
    """`preparing=False` is for a file that is streamed, which can be read but not combined or cut."""
    add = parser.add_argument_group("reading the file (found from the file unless given)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--separator", metavar="MARK", help="comma, semicolon, tab, bar, space, or any one character")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--header-row", type=int, metavar="N", help="the row with the column names, from 1; 0 for none")
    add("--last-row", type=int, metavar="N", help="the last row to read")
    add("--skip-long-rows", action="store_true", help="leave out rows with more cells than the header")
    add(
        "--read-as",
        **_REPEATED,
        metavar="COLUMN=KIND",
        help="number, number-point, number-comma, date, date-dmy, date-mdy, date-ymd, label or id",
    )
    add("--decimal", choices=("point", "comma"), help="the decimal mark of numbers such as 1.234")
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="the order of dates such as 01/02/2024")
    add("--blanks", nargs="+", default=[], metavar="VALUE", help="more spellings of a blank, such as 999")
    if not preparing:
        return
    add = parser.add_argument_group("preparing the table (in this order)").add_argument
    add("--stack", nargs="+", default=[], metavar="FILE", help="more files, each an arm named after its file")
    add("--stack-sheets", nargs="*", metavar="SHEET", help="these sheets, or all, each an arm")
    add("--stack-column", default="group", metavar="NAME", help="the new column of arms (default: group)")
    add("--join", metavar="FILE", help="a second file about the same people")
    add("--join-sheet", metavar="NAME", help="its sheet; without --join, a second sheet of the first file")
    add("--on", metavar="COLUMN", help="the id to join by")
    add("--second-on", metavar="COLUMN", help="the id's name in the second file, if it differs")
    add(
        "--unmatched",
        choices=("drop", "keep-first", "keep-second", "keep-both"),
        help="what to do with ids that only one file has",
    )
    add("--repeated", choices=("first", "last", "earliest", "sum", "drop"), help="for an id in several rows")
    add("--many", action="store_true", help="keep all the rows of an id in FILE, as for --time")
    add("--later", action="store_true", help="the joined table was measured after treatment")
    add("--treated", metavar="FILE", help="a list of who was treated; it adds the column 'In <its name>'")
    add("--treated-on", metavar="COLUMN", help="the id's name in that list, if it differs")
    add(
        "--filter",
        **_REPEATED,
        metavar="CONDITION",
        help="'region=North,South', 'region!=West' or 'age>=30'; repeatable",
    )
    add("--cut", nargs="+", metavar="EDGE", help="cut a numeric treatment into arms at these values")
    add("--merge-arms", **_REPEATED, metavar="NEW=ARM,ARM", help="merge arms; repeatable")
    add("--drop-arms", nargs="+", metavar="ARM", help="leave out these arms")

    add = parser.add_argument_group("an event log, which adds count_after, any_after and others").add_argument
    add("--events", metavar="FILE", help="orders, visits or the like, with a row for each")
    add("--events-on", metavar="COLUMN", help="the id's name in the log, if it differs")
    add("--events-date", metavar="COLUMN", help="when each happened; without it, all count as afterwards")
    add("--events-start", metavar="WHEN", help="a date, or the column of each person's start")
    add("--events-days", type=int, metavar="DAYS", help="the window's length")
    add("--events-amounts", nargs="+", default=[], metavar="COLUMN", help="what to add up")
    add("--events-since", metavar="DATE", help="the first day that the log covers")
    add("--events-until", metavar="DATE", help="the last day that it covers")
    add("--events-blank-start", choices=("drawn", "unknown"), help="for people without a start")
    add("--events-repeated", choices=("once", "keep"), help="identical rows in the log")
    add("--events-refunds", choices=("subtract", "add"), help="refunds with positive amounts")
