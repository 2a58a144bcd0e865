"""The image's health check. It runs every few seconds, so it imports nothing of the service."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

TIMEOUT = 8  # seconds: longer than the service waits for its database


def status() -> int:
    port = int(os.environ.get("FACECCA_PORT") or 8000)
    connection = HTTPConnection("127.0.0.1", port, TIMEOUT)
    if os.environ.get("FACECCA_TLS_CERT"):
        # The certificate names the outside address, and nothing secret is sent.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = HTTPSConnection("127.0.0.1", port, timeout=TIMEOUT, context=context)
    connection.request("GET", "/health")
    return connection.getresponse().status


if __name__ == "__main__":
    try:
        answer = status()
    except OSError as error:
        sys.exit(f"No answer: {error}")
    sys.exit(0 if answer == 200 else f"Not ready: {answer}")
