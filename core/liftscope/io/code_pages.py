"""A text file's encoding: Unicode, the expected code page, or a question."""

import codecs
import re

import chardet

from liftscope.errors import InputError, Question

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
USUAL = "cp1252"
CLEARLY = 1.3  # times as likely
FAINT = 0.012  # a score that a letter or a sign or two can give


def find_encoding(name: str, sample: bytes, code_page: str) -> str:
    """`code_page` is expected of a file that is not Unicode. Another is a guess, so she is shown both."""
    # The library's scores assume prose, so it is given the words that matter, each once.
    words = b" ".join(dict.fromkeys(re.findall(rb"\w{0,20}[\x80-\xff][\w\x80-\xff]*", sample)))
    if not words and b"\0" not in sample:
        return "utf-8"
    pages = list(ENCODINGS) if code_page == USUAL else ["utf-8", "utf-16", code_page]
    found = chardet.detect_all(
        sample if b"\0" in sample else words,
        ignore_threshold=True,
        include_encodings=[*pages, "utf-8-sig", "utf-16-le", "utf-16-be"],
        no_match_encoding=code_page,
    )
    scores = {codecs.lookup(one["encoding"]).name: one["confidence"] for one in found if one["encoding"]}
    if not scores:
        raise InputError(
            f"'{name}' is not a table, or not text in a usual encoding. Export it as CSV UTF-8, Excel or "
            "Parquet."
        )
    best, expected = next(iter(scores)), codecs.lookup(code_page).name
    if best.startswith("utf"):
        return best.removesuffix("-sig")
    shown = {page: words.decode(page, "replace") for page in (best, expected)}
    if (
        "\ufffd" in sample.decode(best, "replace")
        or len(set(shown.values())) == 1
        or scores[best] < max(CLEARLY * scores.get(expected, 0), FAINT)
    ):
        return expected
    first, second = (f"“{text[:30]}” ({page})" for page, text in shown.items())
    raise Question(
        f"'{name}' does not say how its letters are encoded: they can read {first} or {second}. Choose its "
        "encoding.",
        "encoding",
        {page: text[:30] for page, text in shown.items()},
    )
