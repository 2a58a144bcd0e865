import pytest

from tests.engines import models
from tests.faces import encode, photo
from tests.server import Server


@pytest.fixture(scope="session")
def camera_server(tmp_path_factory):
    """A server on the default engine and one thread, which knows Ada (ORL's 3) and Grace (5)."""
    folder = tmp_path_factory.mktemp("camera") / "data"
    with Server(folder, engine="deep", models=models(), threads=1, max_frame_mb=1) as server:
        for label, person in {"Ada": 3, "Grace": 5}.items():
            server.enrol(label, *(encode(photo(person, n)) for n in (1, 2, 3))).raise_for_status()
        yield server
        assert '"level": "error"' not in server.log
