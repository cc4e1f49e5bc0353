"""The Data page's files: which to use, and how each is read."""

import io
from typing import Any

import streamlit as st

from _data_state import choose, choose_several, current, key, recall
from _session import kept, take_uploads, workspace
from _workspace import Upload
from liftscope.data.combine import arm_name
from liftscope.data.files.grid import column_names
from liftscope.data.options import SEPARATORS
from liftscope.data.reading import Reading, list_sheets, read_file
from liftscope.data.suggest import are_arms
from liftscope.errors import InputError
from liftscope.present.escape import markdown

Parts = dict[str, tuple[Upload, str | None]]  # a file, or one sheet of it, by the name of its arm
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
OPTIONS = ("separator", "encoding", "header_row", "last_row")


def as_file(upload: Upload) -> io.BytesIO:
    file = io.BytesIO(upload.data)
    file.name = upload.name
    return file


def pick_parts() -> Parts:
    """The files and sheets to use. With one of each there is nothing to ask."""
    uploads, found, likely = workspace().uploads, [], []
    for upload in uploads:
        try:
            sheets = recall(("sheets", upload.digest), lambda: list_sheets(as_file(upload)))  # noqa: B023
        except InputError:
            sheets = []  # reading it will say why
        prefix = f"{arm_name(upload.name)}: " if len(uploads) > 1 else ""
        for at, sheet in enumerate(sheets if len(sheets) > 1 else [None]):
            found.append((f"{prefix}{sheet}" if sheet else arm_name(upload.name), (upload, sheet)))
            likely.append(at == 0 or are_arms(sheets))
    parts = dict(zip(column_names([name for name, _ in found]), (part for _, part in found), strict=True))
    if len(parts) == 1:
        return parts
    default = [name for name, chosen in zip(parts, likely, strict=True) if chosen]
    label = "Sheets to use" if len(uploads) == 1 else "Files and sheets to use"
    return {name: parts[name] for name in choose_several(label, list(parts), default, key("parts"))}


def read_parts(parts: Parts) -> tuple[dict[str, Reading], str]:
    """Each part, read as the controls say; and a key for what was read."""
    if not parts:
        raise InputError("Choose at least one file or sheet.")
    blanks = [blank.strip() for blank in current(key("blanks"), "").split(";") if blank.strip()]
    shared = {"read_as": dict(workspace().settings.get("data_read_as", {})), "blanks": blanks}
    asked: dict[str, dict[str, Any]] = {
        name: {option: current(key(name, option)) for option in OPTIONS}
        | {"sheet": sheet, "skip_long_rows": current(key(name, "skip"), False), **shared}
        for name, (_, sheet) in parts.items()
    }

    def read() -> dict[str, Reading]:
        with st.spinner("Reading"):
            return {name: read_file(as_file(parts[name][0]), part=True, **asked[name]) for name in parts}

    return recall(repr(asked), read, table=True), repr(asked)


def file_settings(parts: Parts, readings: dict[str, Reading]) -> None:
    if parts:
        name = (
            choose("Settings of", list(parts), next(iter(parts)), key("part"))
            if len(parts) > 1
            else next(iter(parts))
        )
        _part_settings(name, readings[name].found if name in readings else None)
    kept(
        st.text_input,
        "Other values that mean blank",
        key=key("blanks"),
        placeholder="For example: 999; unknown",
    )
    added = take_uploads("Add a file: another arm, or the outcomes", key="data_more", several=True)
    if added:
        workspace().set_uploads([*workspace().uploads, *added])
        st.rerun()


def _part_settings(name: str, found: Any) -> None:
    """`found` is None for a file that was refused, which may need any of the settings."""
    known, names = found or {}, {mark: word.capitalize() for word, mark in SEPARATORS.items()}
    if found == {}:
        st.caption(markdown(f"“{name}” is a Parquet file, which states its own layout."))
        return
    columns = st.columns(4)
    with columns[0]:
        kept(
            st.number_input,
            "Header row",
            min_value=0,
            value=None,
            key=key(name, "header_row"),
            placeholder=_found(known.get("header_row")),
            help="The row with the column names, as a spreadsheet numbers it. 0 if there is none.",
        )
    with columns[1]:
        kept(
            st.number_input,
            "Last row",
            min_value=1,
            value=None,
            key=key(name, "last_row"),
            placeholder="The end",
        )
    if "sheet" in known:
        return
    for column, option, words in ((columns[2], "separator", names), (columns[3], "encoding", ENCODINGS)):
        with column:
            shown = words.get(known.get(option, ""), known.get(option))
            choose(
                option.capitalize(),
                list(words),
                None,
                key(name, option),
                format_func=words.get,
                placeholder=_found(shown),
            )
    kept(st.checkbox, "Leave out rows with more cells than the header", key=key(name, "skip"))


def _found(value: object) -> str:
    return "Automatic" if value is None else f"Found: {value}"
