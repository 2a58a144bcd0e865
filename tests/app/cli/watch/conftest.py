import pytest

from app.cli.watch.events import Event
from tests.camera_rig import Broker, RtspServer


@pytest.fixture
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def rtsp(tmp_path_factory):
    with RtspServer(tmp_path_factory.mktemp("rtsp")) as server:
        yield server


@pytest.fixture
def event():
    """Makes an event. With no label, it is a stranger's."""

    def make(kind, number, label=None, reason="unknown"):
        visit, time = f"{'a' * 16}-{number}", "2030-01-02T03:04:05.000+00:00"
        reason = None if label else reason
        return Event(kind, visit, label, reason, 0.9, time, "door", None, None, None)

    return make
