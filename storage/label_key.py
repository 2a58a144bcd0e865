"""Compares labels. It imports nothing slow, since the command line needs it too."""

import unicodedata


def label_key(label: str) -> str:
    """Fold a label's case. No two people of a gallery may have labels with the same key."""
    # `casefold` would join Weiß and Weiss too.
    return unicodedata.normalize("NFC", label.lower())
