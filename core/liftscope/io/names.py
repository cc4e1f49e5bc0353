"""What a column's name says about it, and finding a column by name."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from liftscope.errors import InputError
from liftscope.io.labels import label_key

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ID = re.compile(
    r"(^| )(id|uid|uuid|guid)$|^id "
    r"|^(user|customer|cust|client|employee|emp|member|account|person|staff|order|badge|personnel|row)"
    r" ?(id|key|ref|number|num|no|nr)$|(kunden|personal|mitarbeiter) ?(nummer|nr)$|^matricul[ae]$"
)
_CODE = re.compile(
    r"(^| )(zip|zip ?(code|5|3)|post ?code|postal|plz|postleitzahl|cep|pincode|sku|(?<!of )code"
    r"|(phone|mobile|store|branch|team|site) (number|no|nr))$"
)
_DATE = re.compile(r"^(date|dt|fecha) |(^| )((?<!to )date|dob|birthdate|joined|hired|since)$|datum$")
_AMOUNT = re.compile(
    r"\b(salary|pay|wages?|income|earnings|spend|spent|sales|revenue|amount|balance|value)\b"
)
_WHEN = re.compile(r"\b(when|at|on|since|hired|joined)\b")


def words(name: object) -> str:
    """A name as lower-case words without accents: "DtCustomer" and "dt_customer" agree."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", str(name)) if not unicodedata.combining(c))
    return " ".join(_WORD.findall(plain)).casefold()


def names_an_id(name: object) -> bool:
    return bool(_ID.search(words(name)))


def names_a_code(name: object) -> bool:
    """True for ids, postcodes and other digits that are not quantities."""
    return names_an_id(name) or bool(_CODE.search(words(name)))


def names_a_date(name: object) -> bool:
    """True for hire_date and for date_of_sales, but not for salary_when_hired or sales_at_start_date."""
    text = words(name)
    amount = _AMOUNT.search(text)
    return bool(_DATE.search(text)) and not (amount and _WHEN.search(text, amount.end()))


def name_key(name: object) -> str:
    return label_key(str(name).replace("_", " "))


def match_column(columns: Iterable[Any], name: object) -> Any | None:
    """The column of that name, allowing for spaces, underscores and letter case."""
    columns = list(columns)
    if name in columns:
        return name
    key = name_key(name)
    return next((column for column in columns if name_key(column) == key), None)


def find_column(columns: Iterable[Any], name: object, *, where: str = "the table") -> Any:
    """As match_column, with a refusal where there is none."""
    columns = list(columns)
    found = match_column(columns, name)
    if found is not None:
        return found
    close = difflib.get_close_matches(str(name), map(str, columns), n=1)
    advice = f"Did you mean '{close[0]}'?" if close else f"Its columns are {quoted_list(columns)}."
    raise InputError(f"There is no column '{name}' in {where}. {advice}")


def quoted_list(values: Iterable[object], most: int = 8) -> str:
    """Values in quotes, for a message."""
    values = list(values)
    shown = ", ".join(f"'{str(value)[:60]}'" for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
