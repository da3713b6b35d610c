"""The person screen: whether a column identifies people or their accounts, by its name or its values."""

import re

import pyarrow.compute as pc

from ndsviz.files.frame import Column

_PERSON_NOUNS = (
    "account|acct|agent|analyst|applicant|approver|assignee|assigned.to|author|borrower|cardholder|client|customer|"
    "doctor|employee|household|manager|member|nurse|officer|owner|passenger|patient|person|physician|rep|"
    "representative|reviewer|salesperson|session|student|subject|teacher|underwriter|user|visitor"
)
_IDENTIFIER_NOUNS = "id|no|nr|number|key|name"
_NAME_PARTS = "full|first|middle|last|given|family|maiden|sur|fore|nick|contact|driver"
_PERSON_HEADER = re.compile(
    rf"""
    ^names?$
    | ^(?:{_PERSON_NOUNS})s$
    | \b(?:
        (?<!\bper\ ) (?:{_PERSON_NOUNS}) \ ? (?:{_IDENTIFIER_NOUNS})?
        | (?:{_NAME_PARTS}) \ ? name
        | name \ (?:{_NAME_PARTS})
        | e \ ? mail (?:\ ? address)?
    )$
    """,
    re.VERBOSE,
)
_BROWSER_HEADER = "user agent"
_EMAIL_ADDRESS = r"[^@\s]+@[^@\s]+\.\w+"
_MIN_EMAIL_SHARE = 0.05  # of the levels: one address suffices in a column that is short enough to be listed
_BOOLEAN_LEVELS = {"0", "1", "y", "n", "yes", "no", "t", "f", "true", "false"}


def is_person_column(name: str, column: Column) -> bool:
    """Return whether `name` denotes people or accounts, or the levels of `column` contain e-mail addresses."""
    if is_person_header(name):
        return not _is_boolean(column)
    if column.levels is None or not len(column.levels):
        return False
    address_count = pc.match_substring_regex(column.levels, _EMAIL_ADDRESS).true_count
    return bool(address_count >= _MIN_EMAIL_SHARE * len(column.levels))


def is_person_header(name: str) -> bool:
    """Match whole words at the end of `name`, where its head noun is.

    >>> [is_person_header(name) for name in ("billingCustomerID", "Name of patient", "customer_type")]
    [True, True, False]
    """
    head, _, complement = " ".join(split_words(name)).partition(" of ")
    phrase = f"{complement} {head}".strip()
    return bool(_PERSON_HEADER.search(phrase)) and not phrase.endswith(_BROWSER_HEADER)


def split_words(name: str) -> list[str]:
    """Split snake_case, camelCase or spaced text into lower-case words, without digits.

    >>> split_words("CRMUserID_2")
    ['crm', 'user', 'id']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def _is_boolean(column: Column) -> bool:
    return column.few is not None and all(column.spell(value).lower() in _BOOLEAN_LEVELS for value in column.few)
