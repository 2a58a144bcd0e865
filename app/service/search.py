"""How people are ordered and searched, and the cursors that mark a place in that order."""

import base64
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from app.service.errors import Invalid
from app.service.invisible import without_invisible
from storage.records import PersonRecord

# Other marks stay, since they make different letters: й, が and the vowels of Indic scripts.
_IGNORED = re.compile(
    r"(?<![\u0400-\u052f])[\u0300-\u036f]+"  # accents, except on Cyrillic letters
    r"|(?<=\u0435)\u0308|[\u0300\u0301]"  # the dots of ё, and marks of stress
    r"|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670]"  # Hebrew and Arabic points
    r"|[\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # joiners and variation selectors
)
# Letters that Unicode does not take apart, and signs that people type another way.
_PLAIN = str.maketrans(
    dict(zip("øłđðħŧ\u0131ə\u2018\u2019\u02bc\u2010\u2013_", "olddhtie'''-- ", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)


class Listing(NamedTuple):
    """A person's entry in the list of people. Entries sort by their first two members."""

    folded_label: str
    label: str
    searchable: str

    @classmethod
    def of(cls, person: PersonRecord) -> "Listing":
        label = fold(person.label)
        return cls(label, person.label, f"{label} {fold(' '.join(_values(person.metadata)))}")


def fold(text: str) -> str:
    """The text without case and accents, and with spaces for underscores."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", without_invisible(text)).casefold()
        text = unicodedata.normalize("NFC", _IGNORED.sub("", decomposed))
    return " ".join(text.lower().translate(_PLAIN).split())


def matching(listings: list[Listing], search: str) -> list[Listing]:
    """The entries that hold the search as typed, or words that start with each of its words."""
    phrase = fold(search)
    for word in set(phrase.split()):
        starts_a_word = re.compile(rf"(?<![a-z0-9]){re.escape(word)}").search
        listings = [
            each
            for each in listings
            if word in each.searchable
            and (phrase in each.searchable or starts_a_word(each.searchable))
        ]
    return listings


def cursor_after(label: str) -> str:
    """A cursor is the last label of a page, so it outlives any change and suits any replica."""
    return base64.urlsafe_b64encode(label.encode()).decode().rstrip("=")


def place_of(cursor: str) -> tuple[str, str]:
    """The folded label and the label after which a cursor's page starts."""
    try:
        label = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True).decode()
    except ValueError:
        raise Invalid("invalid_request", "`cursor` must be a page's `next_cursor`.") from None
    return fold(label), label


def _values(value: object) -> Iterator[str]:
    """Yield the texts and numbers of some JSON, at any depth."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
