import threading

import numpy as np
import pytest

from app.service.opening import open_service
from app.settings import Settings
from model.errors import NetworkUnavailable
from model.recognition.recogniser import Recogniser
from tests.app.service.people import enrol, scores, state, who


@pytest.fixture
def opened(data, tmp_path):
    """With no networks to be had."""
    usual = {"data": data, "models": tmp_path / "models", "offline": True}
    return lambda progress=None, **settings: open_service(Settings(**usual, **settings), progress)


def test_auto_falls_back_to_classic_and_says_how_to_upgrade(opened):
    with opened() as service:
        assert service.engine.name == "classic"
        assert "facecca models fetch" in service.notice
    with opened(engine="classic") as service:
        assert service.notice is None


def test_auto_never_moves_down_and_a_chosen_network_is_never_swapped(opened, tmp_path):
    for options in {"engine": "deep"}, {"network": tmp_path}:
        with pytest.raises(NetworkUnavailable):
            opened(**options)
    with opened() as service:
        service.store.put_record("service", "engine", {"name": "deep"})
    with pytest.raises(NetworkUnavailable, match="--engine classic"):
        opened()
    opened(engine="classic").close()
    opened().close()


def test_a_change_of_engine_loses_nobody_and_carries_on_where_it_stopped(opened):
    with opened(engine="paper") as service:
        for label, person in ("Ada", 5), ("Bob", 7), ("Cy", 9):
            enrol(service.gallery(), label, person)
        before = state(service.gallery())

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        opened(engine="classic", progress=interrupt)
    reports = []
    for _ in range(2):
        with opened(engine="classic", progress=lambda *report: reports.append(report)) as service:
            assert (state(service.gallery()), who(service.gallery(), 7)) == (before, "Bob")
            assert service.gallery().summary().version == 3
    assert reports == [("default", 3, 6), ("default", 6, 6)]


def test_the_checkpoint_is_written_when_idle(start, data, monkeypatch):
    monkeypatch.setattr("app.service.service.UPKEEP_SECONDS", 0.01)
    monkeypatch.setattr("app.service.service.IDLE_SECONDS", 0.01)
    service, saved = start(), threading.Event()
    save = service.store.gallery("default").save_checkpoint
    monkeypatch.setattr(
        service.store.gallery("default"), "save_checkpoint", lambda *all: (save(*all), saved.set())
    )
    enrol(service.gallery(), "Ada", 5)
    assert saved.wait(60)
    with np.load(data / "galleries/default/model.npz", allow_pickle=False) as model:
        assert (list(model["labels"]), len(model["features"])) == (["Ada"], 1)


def test_a_start_uses_the_checkpoint_and_answers_the_same(start, monkeypatch):
    gallery = start().gallery()
    enrol(gallery, "Ada", 5)
    enrol(gallery, "Bob", 7)
    expected, given = scores(gallery), []

    def spy(engine, people, sums):
        given.append(sums)
        return Recogniser(engine, people, sums)

    monkeypatch.setattr("app.service.state.loader.Recogniser", spy)
    assert scores(start().gallery()) == pytest.approx(expected, abs=1e-5)
    start("paper")
    assert [sums is not None for sums in given] == [True, False]
