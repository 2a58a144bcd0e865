"""Removes the characters that cannot be seen, except where they change how a text is drawn."""

import re

_EMOJI = (
    r"\xa9\xae\u203c\u2049\u2122\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
_HAN = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Arabic, Syriac, N'Ko and Mongolian.
_CURSIVE = r"\u0620-\u077f\u07c0-\u07ff\u0840-\u08ff\u1820-\u18af"
# Alef, dal, reh, waw and their like never join the next letter anyway.
_NEVER_JOINING = r"\u0621-\u0625\u0627\u0629\u062f-\u0632\u0648\u0698"
# The scripts of India, with Sinhala, Tibetan, Myanmar and Khmer.
_INDIC = r"\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff"
_TAG = r"\U000e0020-\U000e007f"

# Soft hyphens, zero-width spaces, direction marks and the like.
_NEVER_DRAWN = re.compile(r"[\xad\u034f\u061c\u200b\u200e\u200f\u2060-\u2064\u206a-\u206f\ufeff]")
_NEEDED = (
    rf"(?<=[{_CURSIVE}])(?<![{_NEVER_JOINING}])\u200c(?=[\u200c\u200d]*[{_CURSIVE}])",
    rf"(?<=[{_CURSIVE}{_INDIC}])\u200d",
    rf"(?<=[{_INDIC}])\u200c",
    rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])",  # several emoji drawn as one
    rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",  # a symbol drawn as text, or as an emoji
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
    rf"(?<=\U0001f3f4)[{_TAG}]+",  # a region's flag
    rf"(?<=[{_HAN}])[\ufe00-\ufe02\U000e0100-\U000e01ef]",  # a variant, as in Japanese names
)
# Joiners, variation selectors and tags. The group holds those that are needed.
_SOMETIMES_DRAWN = re.compile(
    rf"({'|'.join(_NEEDED)})|[\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef{_TAG}]"
)
_SPACES = re.compile(r"[ \xa0\u1680\u2000-\u200a\u202f\u205f\u3000\u3164\uffa0]+")


def without_invisible(text: str) -> str:
    """The text without what is not drawn, and with one plain space for each run of spaces."""
    return _SPACES.sub(" ", _SOMETIMES_DRAWN.sub(r"\1", _NEVER_DRAWN.sub("", text)))
