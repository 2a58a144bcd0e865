import base64
import hashlib
import hmac
import json
import re
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from app.cli.failure import Failure
from app.cli.watch import webhook
from app.cli.watch.webhook import Webhook
from tests.camera_rig import PASSWORD, until, webhook_receiver
from tests.ports import free_port


@pytest.mark.parametrize("secret", ["a key", "whsec_YSBrZXk="])
def test_events_are_signed_and_retried_in_order(event, secret, capsys):
    statuses = iter([503, 204, 204])
    with webhook_receiver(lambda: next(statuses)) as (url, calls):
        address = url.replace("://", f"://me:{PASSWORD}@") + "/hook?token=s3cr"
        with closing(Webhook(address, secret)) as hook:
            hook.send(event("arrived", 1, "Ada"))
            hook.send(event("left", 1, "Ada"))
    assert [json.loads(body)["event"] for *_, body in calls] == ["arrived", "arrived", "left"]
    ids = [headers["webhook-id"] for _, headers, _ in calls]
    assert ids[0] == ids[1] != ids[2]
    for path, headers, body in calls:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body.decode()}"
        expected = base64.b64encode(hmac.new(b"a key", signed.encode(), hashlib.sha256).digest())
        assert headers["webhook-signature"] == f"v1,{expected.decode()}"
        assert abs(int(headers["webhook-timestamp"]) - time.time()) < 60
        assert base64.b64decode(headers["authorization"][6:]).decode() == f"me:{PASSWORD}"
        assert path == "/hook?token=s3cr"
    stderr = capsys.readouterr().err
    assert "answered 503" in stderr
    assert "s3cr" not in stderr


def test_the_manuals_check_accepts_only_a_genuine_call(event):
    manual = (Path(__file__).parents[4] / "docs/cameras.md").read_text()
    names = {"base64": base64, "hmac": hmac, "time": time}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    with webhook_receiver() as (url, calls), closing(Webhook(url, "key")) as hook:
        hook.send(event("arrived", 1, "Ada"))
    [(_, headers, body)] = calls
    assert names["is_genuine"](headers, body, b"key")
    assert not names["is_genuine"](headers, body.replace(b"Ada", b"Bob"), b"key")


@pytest.mark.parametrize("status", [307, 404])
def test_a_redirect_or_a_refusal_is_reported_and_not_pursued(event, status, capsys):
    with webhook_receiver(lambda: status) as (url, calls), closing(Webhook(url, None)) as hook:
        hook.send(event("arrived", 1))
    assert [path for path, *_ in calls] == ["/"]
    assert f"answered {status}" in capsys.readouterr().err


def test_a_stuck_receiver_holds_nobody_up_and_the_backlog_is_bounded(event, monkeypatch):
    monkeypatch.setattr(webhook, "MAX_BACKLOG", 3)
    released = threading.Event()
    with (
        webhook_receiver(lambda: released.wait(30) and 204) as (url, calls),
        closing(Webhook(url, "key")) as hook,
    ):
        hook.send(event("arrived", 0))
        until(lambda: calls)
        for number in range(1, 10):
            hook.send(event("arrived", number))
        assert len(calls) == 1
        released.set()
    assert len(calls) == 4


def test_an_event_that_is_too_old_is_given_up(event, monkeypatch, capsys):
    monkeypatch.setattr(webhook, "MAX_DELAY_SECONDS", 0.3)
    with closing(Webhook(f"http://127.0.0.1:{free_port()}/s3cr", "key")) as hook:
        hook.send(event("arrived", 1))
    stderr = capsys.readouterr().err
    assert "misses an event" in stderr
    assert "s3cr" not in stderr


def test_a_damaged_secret_is_refused():
    with pytest.raises(Failure, match="base64"):
        Webhook(f"http://127.0.0.1:{free_port()}", "whsec_!")
