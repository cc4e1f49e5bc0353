"""Dictionary-encoded text columns, so that each distinct value is parsed once."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SPACES = " \t\r\n\x00\u00a0\u2007\u2009\u202f\u200b\u200e\u200f\u3000\ufeff"

# Blank in a column of any kind.
BLANKS = frozenset(
    {"", "null", "(null)", "\\n", "nan", "nat", "<na>", "n/a", "n.a.", "(blank)", "(empty)", "-", "--", "–"}
    | {"—", ".", "?", "#n/a", "#na", "#nv", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
# Blank among numbers or dates, but a label like any other among labels.
BLANK_WORDS = frozenset(
    {"na", "none", "nil", "missing", "unknown", "blank", "empty", "undefined", "not available", "n/d"}
    | {"not applicable", "no data", "n.d.", "k.a.", "k. a.", "..", "...", "0000-00-00"}
)
ANY_BLANK = BLANKS | BLANK_WORDS


class AmbiguousColumn(Exception):
    """A column can be read in two ways. The message says how, for the user to choose."""


@dataclass(frozen=True)
class Cells:
    values: pa.Array  # trimmed; a blank is null
    counts: np.ndarray  # rows for each value; 0 for a blank
    codes: np.ndarray  # each row's place in values

    @staticmethod
    def of(text: pa.Array) -> "Cells":
        encoded = pc.dictionary_encode(text, null_encoding="encode")
        codes = encoded.indices.to_numpy()
        counts = np.bincount(codes, minlength=len(encoded.dictionary))
        values = pc.utf8_trim(encoded.dictionary, SPACES)
        return Cells(values, counts * mask(pc.is_valid(values)), codes).without(BLANKS)

    def among(self, spellings: Collection[str]) -> np.ndarray:
        return mask(pc.is_in(pc.utf8_lower(self.values), pa.array(list(spellings), self.values.type)))

    def without(self, spellings: Collection[str]) -> "Cells":
        """The same cells with these lower-case spellings made blank."""
        blank = self.among(spellings)
        return Cells(pc.if_else(blank, None, self.values), self.counts * ~blank, self.codes)


def mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(text, pattern))


def first(text: pa.Array, where: np.ndarray) -> str:
    return text[int(np.argmax(where))].as_py()
