"""Choosing the earlier studies and the recipe, on the Transfer page."""

from collections.abc import Callable, Hashable

import streamlit as st

import liftscope as ls
from _data_state import choose, choose_several, key, recall
from _earlier_files import read_earlier
from _errors import explain
from _fitting import is_busy, start_analysis
from _session import take_uploads, workspace
from _workspace import Earlier
from liftscope.data.combine import arm_name
from liftscope.data.files.grid import column_names
from liftscope.errors import InputError
from liftscope.present.escape import markdown
from liftscope.present.numbers import counted
from liftscope.transfer.tables import study_columns, study_names

SPLIT, FILES = "In this table", "In other files"
RECIPES = {
    "blend": "Blend the studies and the target (recommended)",
    "closest": "Fine-tune one study, as the paper does",
}


def choose_earlier() -> None:
    space = workspace()
    table, roles = space.table, space.roles
    assert table is not None and roles is not None
    columns = recall(("study columns", space.inputs(None)[:2]), lambda: study_columns(table, roles))
    from_files = space.earlier is not None and space.earlier.target is None
    places = [SPLIT, FILES] if columns else [FILES]
    default = FILES if from_files else places[0]
    place = choose(
        "Where are the earlier studies?", places, default, key("place"), widget=st.radio, horizontal=True
    )
    try:
        _from_split(columns) if place == SPLIT else _from_files()
    except InputError as error:
        _adopt(None, lambda: None)
        explain(error)
    earlier = space.earlier
    if earlier is None:
        return
    names = list(earlier.fitted.studies if earlier.fitted is not None else earlier.tables)
    left, right = st.columns(2)
    with left:
        recipe = choose("Recipe", list(RECIPES), "blend", key("recipe"), format_func=RECIPES.get)
    with right:
        anyone = "Any of them" if recipe == "blend" else "The closest"
        source = choose(
            "Borrow from", ["", *names], "", key("source"), format_func=lambda name: name or anyone
        )
    assert space.rows is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Run transfer", type="primary", disabled=is_busy()):
            label = (
                "TARNet transfer" + ", fine-tuned" * (recipe == "closest") + f", from {source}" * bool(source)
            )
            start_analysis(label, method="transfer", then="transfer", recipe=recipe, source=source or None)
        st.caption(
            markdown(
                f"The target, {space.rows_name}, has {counted(len(space.rows), 'row')}. "
                f"Earlier studies: {len(names)}."
            )
        )


def _adopt(choice: Hashable, make: Callable[[], Earlier | None]) -> None:
    """A new Earlier retrains the sources and dates the result, so only a new choice makes one."""
    space = workspace()
    sample = space.settings.get("sample")
    made = space.settings.setdefault("transfer_choice", sample and (sample.split_by, sample.target))
    if choice != made or space.earlier is None:
        space.earlier, space.settings["transfer_choice"] = make(), choice


def _from_split(columns: list[str]) -> None:
    space = workspace()
    table, sample = space.table, space.settings.get("sample")
    assert table is not None
    left, right = st.columns(2)
    with left:
        default = sample.split_by if sample else None
        column = choose(
            "The column that names the study",
            columns,
            default,
            key("split"),
            placeholder="Region, site, year",
        )
    if column is None:
        return _adopt(None, lambda: None)
    sizes = recall(
        ("study sizes", space.inputs(None)[0], column), lambda: study_names(table[column]).value_counts()
    )
    with right:
        target = choose(
            "The target: the study to analyse",
            list(sizes.index[::-1]),
            sample.target if sample else None,
            key("target"),
            format_func=lambda name: f"{name} ({counted(sizes.get(name, 0), 'row')})",
            help="Every method then analyses only these rows.",
        )
    if blanks := len(table) - sizes.sum():
        st.caption(markdown(f"Left out, with no “{column}”: {counted(blanks, 'row')}."))

    def split() -> Earlier | None:
        if target is None:
            return None
        rows, studies = ls.split_table(table, column, target)
        return Earlier(studies, target=rows, target_name=target)

    return _adopt((column, target), split)


def _from_files() -> None:
    space = workspace()
    files = space.settings.setdefault("transfer_files", {})
    label = "A file for each earlier study, with the same column names; or saved sources"
    if added := take_uploads(label, key="transfer_upload", several=True):
        # Each market's file may well have the same name.
        for upload in added:
            if all(upload.digest != other.digest for other in files.values()):
                files[column_names([*files, arm_name(upload.name)])[-1]] = upload
        st.rerun()
    names = (
        choose_several("Studies to use", list(files), list(files), key("files", len(files))) if files else []
    )
    chosen, table = {name: files[name] for name in names}, space.table
    assert table is not None
    choice = space.inputs(None)[0], *(upload.digest for upload in chosen.values())
    _adopt(choice, lambda: read_earlier(chosen, table))
