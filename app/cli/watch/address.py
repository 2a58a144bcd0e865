"""Reads the address of a camera, a broker or a webhook, which may hold secrets anywhere.

People paste passwords as they are, with `@`, `#` and `%` in them. Tokens also sit in paths and
queries, so no message quotes an address.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote, unquote

import httpx

from app.cli.failure import Failure

_PARTS = re.compile(r"(\w+)://(?:([^/?]*)@)?([^/?]*)(.*)", re.DOTALL)
_PERCENT_ENCODED = re.compile(r"([^%]|%[0-9A-Fa-f]{2})*")


def parse_address(text: str, what: str, schemes: Collection[str]) -> httpx.URL:
    """Return the address with its user name and password percent-encoded."""
    if (parts := _PARTS.fullmatch(text.strip())) and parts[1].lower() in schemes:
        scheme, login, host, rest = parts.groups("")
        # In `user:12/34@camera`, the start of the login would pass for a host and a port.
        if ":" in login + host and "@" in rest.partition("=")[0]:
            remedy = "Write / and ? in a password as %2F and %3F, and @ in a path as %40."
            raise Failure("bad_url", f"The {what}'s address can be read in two ways. {remedy}")
        with suppress(httpx.InvalidURL, UnicodeError):
            if login:
                host = f"{':'.join(map(_encoded, login.split(':', 1)))}@{host}"
            url = httpx.URL(f"{scheme}://{host}{rest.replace('#', '%23')}")
            # Encoding the name fails as looking it up would, on an empty or overlong part.
            if url.raw_host.decode().encode("idna") and 0 < (url.port or 1) < 2**16:
                return url
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    form = f"{starts}, and then [user:password@]host[:port]"
    raise Failure("bad_url", f"The {what}'s address must start with {form}.")


def _encoded(text: str) -> str:
    """Percent-encode a user name or a password, unless it is so already."""
    if _PERCENT_ENCODED.fullmatch(text):
        with suppress(UnicodeDecodeError):
            text = unquote(text, errors="strict")
    return quote(text, safe="")
