"""The rules for what users write: labels, metadata and the names of galleries."""

import json
import re
import unicodedata
from typing import Any

from app.service.errors import Invalid, TooLarge
from app.service.invisible import without_invisible
from storage.label_key import label_key

Metadata = dict[str, Any]

MAX_LABEL_LENGTH = 128
GALLERY_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
MAX_METADATA_DEPTH = 32

# Control characters, line breaks, lone surrogates and overrides of the writing direction.
_FORBIDDEN = re.compile(r"[/\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def normalise(text: str) -> str:
    """The form in which labels are stored and compared. Labels that look the same become equal."""
    return trimmed(without_invisible(trimmed(text)))


def trimmed(text: str) -> str:
    """The text in NFC, with nothing around it. Every stored label is in this form at least."""
    # A byte-order mark comes along with the first cell of a spreadsheet.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").strip())


def caseless(text: str) -> str:
    """Equal for texts that differ only by case, once they are normalised."""
    return label_key(normalise(text))


def valid_label(text: str) -> str:
    """The normalised label, if a person may be given it."""
    return valid_spelling(normalise(text))


def valid_spelling(text: str) -> str:
    """The label with its invisible characters, if a stored person may have it.

    Earlier releases stored such characters, and they may be all that tells two people apart.
    """
    label = trimmed(text)
    if len(label) > MAX_LABEL_LENGTH:
        problem = f"may have {MAX_LABEL_LENGTH} characters at most, and this one has {len(label)}"
    elif found := _FORBIDDEN.search(label):
        problem = f"may not hold '/' or a control character, and this one holds {found[0]!r}"
    elif all(unicodedata.category(letter) in ("Cf", "Zs") for letter in label):
        problem = "may not be empty"
    elif label in (".", ".."):
        problem = "may not be '.' or '..'"
    else:
        return label
    raise Invalid("bad_label", f"A label {problem}.")


def valid_metadata(metadata: Metadata, max_bytes: int) -> Metadata:
    """A copy of the metadata, as it will read back from the store."""
    if _nested_beyond(metadata, MAX_METADATA_DEPTH):
        raise Invalid("bad_metadata", f"Metadata may be nested {MAX_METADATA_DEPTH} deep at most.")
    try:
        text = json.dumps(metadata, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        size = len(text.encode())
    except ValueError:
        raise Invalid("bad_metadata", "Metadata must be JSON: no NaN or broken text.") from None
    if size > max_bytes:
        raise TooLarge(
            "metadata_too_large", f"Metadata may take {max_bytes} bytes, and this takes {size}."
        )
    return dict(json.loads(text))


def valid_gallery_name(name: str) -> str:
    """The name, if a gallery may have it. It is lower case, as some file systems ignore case."""
    if not re.fullmatch(GALLERY_NAME, name):
        raise Invalid(
            "bad_gallery_name",
            "A gallery's name is 1 to 64 of a-z, 0-9, '-' and '_', and starts with a letter or "
            "a digit.",
        )
    return name


def _nested_beyond(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_nested_beyond(item, depth - 1) for item in items)
