"""The Data page's files: which to use, how each is read, and how they make one table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from liftscope.errors import InputError, Question
from liftscope.reporting.escape import markdown
from liftscope.reporting.numbers import count, counted, listed
from liftscope.spec import SEPARATORS, File, Join
from liftscope.study.combine import REPEATED, match_ids, unmatched_answers
from liftscope.study.draft import Draft
from ui.controls import amount, choose, control, kept, take_uploads
from ui.session import workspace

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "mac_roman": "Western European (old Mac)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (simplified)",
    "big5": "Chinese (traditional)",
    "cp949": "Korean",
}


WAYS = {"stack": "Stack them: each is an arm", "join": "Join them by id: they describe the same people"}


def pick_parts(draft: Draft) -> None:
    table, used = draft.spec.table, draft.in_use(draft.parts)
    if used and not draft.inputs.has(table):
        names = listed(list(dict.fromkeys(file.name for file in table.files)))
        st.caption(
            markdown(
                f"To change how this saved table is read, add {names or 'its file'} under File settings."
            )
        )
        return
    if len(draft.parts) > 1:
        control(
            st.multiselect,
            "Files and sheets to use",
            list(draft.parts),
            key="parts",
            value=used,
            apply=lambda space, names: space.draft.use(space.draft.parts, names),
        )
    if not used:
        raise Question("Choose at least one file or sheet.")
    if len(used) > 1:
        _settle("How do they belong together?", "way", WAYS, table.kind, widget=st.radio, horizontal=True)
    if isinstance(table, Join):
        _join(draft, table, (" + ".join(used[:-1]), used[-1]))


def _settle(label: str, name: str, answers: Mapping[Any, str], value: Any, **options: Any) -> None:
    choose(
        label,
        list(answers),
        value,
        key=name,
        apply=lambda space, new: space.draft.set_join(**{name: new}),
        format_func=answers.get,
        **options,
    )


def _join(draft: Draft, join: Join, names: tuple[str, str]) -> None:
    columns, ids = st.columns(4), {"on": join.on, "second_on": join.second_on or join.on}
    sides = [draft.inputs.table(part) for part in join.parts]
    for column, side, name, (setting, value) in zip(columns, sides, names, ids.items(), strict=False):
        with column:
            _settle(markdown(f"Id in “{name}”"), setting, {one: one for one in side.columns}, value)
    found = draft.inputs.once("matches", join.replace(steps=()), lambda: match_ids(*sides, **ids))
    said = [f"{counted(found.matched, 'id')} in both"]
    for name, unmatched, repeated in zip(names, found.unmatched, found.repeated, strict=True):
        said += [f"{counted(unmatched, 'row')} only in “{name}”"] * bool(unmatched)
        said += [f"{count(repeated)} repeated in “{name}”"] * bool(repeated)
    st.caption(markdown("; ".join(said) + "."))
    if any(found.unmatched):
        with columns[2]:
            about = "Kept rows are blank in the other file's columns. A new column marks them."
            _settle("Rows without a match", "unmatched", unmatched_answers(names), join.unmatched, help=about)
    if any(found.repeated):
        with columns[3]:
            _settle("An id in several rows", "repeated", REPEATED, join.repeated)


def file_settings(draft: Draft) -> None:
    parts = {name: draft.parts[name] for name in draft.in_use(draft.parts)}
    if files := {name: one for name, one in parts.items() if isinstance(one, File) and draft.inputs.has(one)}:
        name = next(iter(files))
        name = (
            kept(st.selectbox, "Settings of", list(files), key="part", value=name) if len(files) > 1 else name
        )
        _part_settings(draft, name, files[name])
        control(
            st.text_input,
            "Other values that mean blank",
            key="blanks",
            value="; ".join(draft.blanks),
            apply=lambda space, text: space.draft.set_options(
                None, blanks=[one.strip() for one in text.split(";") if one.strip()]
            ),
            placeholder="For example: 999; unknown",
        )
    if added := take_uploads("Add a file: another arm, or the outcomes", key="data_more", several=True):
        with workspace().lock:
            draft.add_files([draft.inputs.add_bytes(*file) for file in added])
        st.rerun()


def _part_settings(draft: Draft, name: str, file: File) -> None:
    found: Mapping[str, Any] = {"refused": True}  # such a file may need any of the settings
    with suppress(InputError):
        found = draft.inputs.reading(file).found
    if not found:
        st.caption(markdown(f"“{name}” is a Parquet file, which states its own layout."))
        return

    def bound(option: str, words: Mapping[Any, str] | None = None) -> dict[str, Any]:
        shown = (words or {}).get(found.get(option), found.get(option))
        return {
            "key": f"{option}_{name}",
            "value": getattr(file.options, option),
            "apply": lambda space, new: space.draft.set_options(name, **{option: new}),
        } | (
            {}
            if option == "skip_long_rows"
            else {"placeholder": "Automatic" if shown is None else f"Found: {shown}"}
        )

    columns, separators = st.columns(4), {mark: word.capitalize() for word, mark in SEPARATORS.items()}
    with columns[0]:
        about = "The row with the column names, as a spreadsheet numbers it. 0 if there is none."
        amount("Header row", **bound("header_row"), help=about)
    with columns[1]:
        amount("Last row", **bound("last_row"))
    if "sheet" not in found:
        for column, option, words in (
            (columns[2], "separator", separators),
            (columns[3], "encoding", ENCODINGS),
        ):
            with column:
                control(
                    st.selectbox,
                    option.capitalize(),
                    list(words),
                    index=None,
                    format_func=words.get,
                    **bound(option, words),
                )
        control(st.checkbox, "Leave out rows with more cells than the header", **bound("skip_long_rows"))
