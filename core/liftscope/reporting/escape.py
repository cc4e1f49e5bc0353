"""Escaping for Markdown and Plotly. Sentences and tables are kept as plain text until displayed."""

import html
import re

_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>$~#|&]|^[-+=](?=[-=\s]|$)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
# Streamlit rewrites these after parsing, whatever was escaped: addresses become links, :name: an icon,
# -> an arrow. Splitting the pattern with an empty element prevents that.
_REWRITTEN = re.compile(r":(?=\S)|@|(?<=www)\.|(?<=-)-|(?<=-)\\>|(?<=\\<)[-=]|(?<=\\[>~])=", re.IGNORECASE)
_CUT = ":red[]"


def markdown(text: object) -> str:
    """For anything that Streamlit reads as Markdown: labels, alerts, captions, headings, radio options."""
    escaped = _MARKDOWN_SIGN.sub(r"\\\g<0>", " ".join(str(text).splitlines()).strip())
    escaped = _LIST_NUMBER.sub(r"\1\\\2", escaped)
    return _REWRITTEN.sub(lambda found: f"\\:{_CUT}" if found[0] == ":" else _CUT + found[0], escaped)


def plotly(text: object) -> str:
    """For a figure's titles, names, ticks, annotations and hover text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")
