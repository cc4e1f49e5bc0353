"""Choosing the earlier studies and the recipe, on the Transfer page."""

import pandas as pd
import streamlit as st

import liftscope as ls
from liftscope.drafting.draft import Draft
from liftscope.errors import InputError
from liftscope.reporting.numbers import counted
from liftscope.spec import File, Label
from liftscope.study.split import study_columns, study_names
from ui.controls import Binding, control, in_spec, in_use, take_uploads
from ui.errors import explained
from ui.fitting import is_busy, start_analysis
from ui.session import workspace
from ui.words import say
from ui.workspace import Workspace

RECIPES = {
    "blend": "Blend the studies and the target (recommended)",
    "closest": "Fine-tune one study, as the paper does",
}


def choose_earlier(draft: Draft) -> None:
    with explained():
        spec, split = draft.spec, draft.spec.table.split
        columns = draft.facts.of(study_columns, spec.roles) if draft.inputs.has(spec.table) else []
        places = {"split": "In this table"} if columns else {}
        places["files"] = "In other files"
        place = "split" if split else "files" if spec.earlier else workspace().settings.get("place", "split")
        bound = Binding("place", place if place in places else "files", _set_place)
        place = control(st.radio, "Where are the earlier studies?", bound, places, horizontal=True)
        if studies := _from_split(draft, columns) if place == "split" else _from_files(draft):
            _offer_to_run(draft, studies)


def _set_place(space: Workspace, place: str) -> None:
    draft, space.settings["place"] = space.draft, place
    draft.use(draft.earlier, list(draft.earlier) if place == "files" else [])
    draft.edit(earlier=None)
    draft.set_steps(draft.steps, None)


def _from_split(draft: Draft, columns: list[Label]) -> list[str]:
    split = draft.spec.table.split or {}
    column, (left, right) = split.get("column", workspace().settings.get("split_by")), st.columns(2)

    def set_column(space: Workspace, new: Label) -> None:
        space.settings["split_by"] = new
        space.draft.set_steps(space.draft.steps, None)

    def set_target(space: Workspace, new: str | None) -> None:
        space.settings["split_by"] = column
        space.draft.set_steps(space.draft.steps, {"column": column, "target": new} if new else None)

    label, bound = "The column that names the study", Binding("split_by", column, set_column)
    if control(left.selectbox, label, bound, columns, placeholder="Region, site, year") is None:
        return []
    sizes = draft.facts.of(_sizes, column)
    names = {name: f"{name} ({counted(rows, 'row')})" for name, rows in sizes[::-1].items()}
    label, bound = "The target: the study to analyse", Binding("target", split.get("target"), set_target)
    target = control(right.selectbox, label, bound, names, help="Every method then analyses only these rows.")
    if blanks := len(draft.facts.table) - sizes.sum():
        say(f"Left out, with no “{column}”: {counted(blanks, 'row')}.", "caption")
    return [name for name in names if target and name != target]


def _sizes(table: pd.DataFrame, column: Label) -> pd.Series:
    return study_names(table[column]).value_counts()


def _from_files(draft: Draft) -> list[str]:
    label = "A file for each earlier study, with the same column names; or saved sources"
    if added := take_uploads(label, key="transfer_upload", several=True):
        draft.add_earlier([draft.inputs.add_bytes(*file) for file in added])
        st.rerun()
    used, earlier = draft.in_use(draft.earlier), draft.spec.earlier
    if draft.earlier:
        control(st.multiselect, "Studies to use", in_use("earlier"), list(draft.earlier))
    if fitted := workspace().fitted_sources(draft.spec):
        return list(fitted.studies)
    if isinstance(earlier, File):
        sources = draft.inputs.once("sources", earlier, lambda: ls.load_sources(draft.inputs.open(earlier)))
        return list(sources.studies)
    if saved := [name for name in used if draft.earlier[name].name.endswith(".liftscope")]:
        raise InputError(f"'{saved[0]}' holds fitted studies. Use it alone, or use the studies' own files.")
    tables = earlier if isinstance(earlier, dict) else {}
    return [name for name, one in tables.items() if len(draft.inputs.table(one))]


def _offer_to_run(draft: Draft, studies: list[str]) -> None:
    settings, (left, right) = draft.spec.settings, st.columns(2)
    control(left.selectbox, "Recipe", in_spec("recipe"), RECIPES)
    names = {"": "Any of them" if settings.recipe == "blend" else "The closest"}
    names |= {name: name for name in (*studies, settings.source) if name}
    control(right.selectbox, "Borrow from", in_spec("source")._replace(value=settings.source or ""), names)
    rows = draft.design().rows
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Run transfer", type="primary", disabled=is_busy()):
            draft.edit(method="transfer")
            start_analysis(then="transfer")
        st.caption(f"The target has {counted(rows, 'row')}. Earlier studies: {len(studies)}.")
