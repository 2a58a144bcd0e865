"""Sends requests to a server, waits while it is busy, and turns its errors into failures."""

import re
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import httpx

from app.cli.client.addresses import transport
from app.cli.failure import ExitStatus, Failure, with_advice

MAX_RETRY_SECONDS = 120  # for one request to a busy server
PARALLEL_REQUESTS = 4  # a server uses one core for each request
TIMEOUT = httpx.Timeout(600, connect=10)


class Refused(Failure):
    """The server answered with an error. `body` is its JSON object, or empty."""

    def __init__(self, response: httpx.Response) -> None:
        self.http_status = status = response.status_code
        self.body: dict[str, Any] = {}
        with suppress(ValueError, TypeError):
            self.body = dict(response.json())
        message = self.body.get("message") or (
            f"{response.url.netloc.decode()} answered {status} {response.reason_phrase}."
            + (f" It points to {response.headers['location']}" if response.next_request else "")
        )
        code, exit_status = str(self.body.get("code", f"http_{status}")), ExitStatus.FAILED
        if status in (401, 403):
            exit_status = ExitStatus.DENIED
        elif status in (429, 502, 503, 504):
            exit_status = ExitStatus.UNAVAILABLE
        super().__init__(code, with_advice(code, str(message)), exit_status)
        # Whether only this photo is at fault, so that others are still worth sending.
        self.blames_photo = status in (413, 422) and code not in (
            "invalid_request",
            "unsupported_rate",
        )


class Remote:
    """Talks to one server, for any number of threads. It follows no redirect, to guard the key."""

    def __init__(
        self,
        url: httpx.URL,
        key: str,
        gallery: str | None = None,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        if not re.fullmatch(r"[!-~]+", key := key.strip()):
            raise Failure("bad_key", "A key is ASCII, with no spaces.", ExitStatus.DENIED)
        self.url, self.key, self.gallery, self.verify = url, key, gallery, verify
        self._closed = threading.Event()
        self._http = httpx.Client(
            base_url=url,
            headers={"x-api-key": key},
            timeout=TIMEOUT,
            transport=transport(url, verify),
        )

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def query(self, options: dict[str, Any]) -> dict[str, Any]:
        """Add the gallery to a request's options, and leave out those that are None."""
        options = {"gallery": self.gallery, **options}
        return {name: value for name, value in options.items() if value is not None}

    def json(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        response = self.send(method, path, **request)
        with suppress(ValueError):
            if isinstance(answer := response.json(), dict):
                return answer
        raise Failure("bad_answer", f"The answer to {path} is not JSON. Check the address.")

    def send(
        self,
        method: str,
        path: str,
        *,
        options: dict[str, Any] | None = None,
        upload: Callable[[], Iterable[bytes]] | None = None,
        download: Callable[[Iterable[bytes]], None] | None = None,
        **request: Any,
    ) -> httpx.Response:
        """Return the successful response, or raise a Failure.

        `upload` makes the request's body for each try, and `download` receives the response's.
        """
        request["params"] = self.query(options or {})
        deadline = time.monotonic() + MAX_RETRY_SECONDS
        while True:
            if upload:
                request["content"] = upload()
            response = self._exchange(method, path, request, download)
            if response.is_success:
                return response
            if response.status_code not in (429, 503):
                raise Refused(response)
            asked = response.headers.get("retry-after", "")
            pause = max(int(asked), 0.1) if asked.isdecimal() else 1
            if time.monotonic() + pause > deadline or self._closed.wait(pause):
                raise Refused(response)

    def _exchange(
        self,
        method: str,
        path: str,
        request: dict[str, Any],
        download: Callable[[Iterable[bytes]], None] | None,
    ) -> httpx.Response:
        server = self.url.netloc.decode()
        try:
            with self._http.stream(method, path, **request) as response:
                if download and response.is_success:
                    download(response.iter_bytes())
                else:
                    response.read()
                return response
        except httpx.ProxyError as error:
            message = f"Cannot reach {server}: {error}."
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            advice = "Check the address, and that it is running."
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "To trust a private certificate, set SSL_CERT_FILE to its file."
            message = f"Cannot reach {server}: {error}. {advice}"
        except httpx.RequestError as error:
            message = f"The connection to {server} broke ({error}). Run the command again."
        raise Failure("unreachable", message, ExitStatus.UNAVAILABLE)
