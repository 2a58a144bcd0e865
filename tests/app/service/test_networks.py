"""Which network a store opens on: it moves up unasked, and never down or away from a choice."""

import shutil
from pathlib import Path

import pytest

from app.service.opening import open_service, open_store
from app.settings import Settings
from model.engines import EngineConfig
from model.errors import NetworkUnavailable
from model.networks.downloads import MINIFASNET
from model.networks.names import network_folder
from model.options import CPU
from tests.app.service.people import enrol, state, who
from tests.engines import models

RELEASED_FINGERPRINT = "deep-1-9517bb4fcfc89a30"
OLD, BOTH = ("mobilefacenet",), ("sface", "mobilefacenet")


@pytest.fixture
def opened(data, tmp_path):
    """Opens the test's store, with only the networks that are named at hand."""

    def opened(at_hand, **settings):
        folder = tmp_path / "-".join(("models", *at_hand))
        folder.mkdir(exist_ok=True)
        for network in at_hand:
            for download in [*EngineConfig("deep", folder, network, CPU).downloads, MINIFASNET]:
                if not (link := folder / download.name).exists():
                    link.symlink_to(models(network) / download.name)
        return open_service(Settings(data=data, models=folder, offline=True, **settings))

    return opened


@pytest.fixture
def own(tmp_path):
    """A user's own network, in a folder that has a shipped one's name."""
    folder = shutil.copytree(network_folder("mobilefacenet"), tmp_path / "sface")
    description = folder / "network.toml"
    description.write_text(description.read_text().partition("[download]")[0])
    (folder / "MobileFaceNet.onnx").symlink_to(models("mobilefacenet") / "MobileFaceNet.onnx")
    return folder


def network_of(service):
    with service:
        return service.engine.network


def fill(service):
    with service:
        for label, person in ("Ada", 5), ("Bob", 7):
            enrol(service.gallery(), label, person, (2, 3))
        return state(service.gallery())


def as_released(data, fingerprint):
    """Leave the record and the views' fingerprint as release 0.1.0 wrote them."""
    store = open_store(data)
    store.put_record("service", "engine", {"name": "deep"})
    gallery = store.gallery("default")
    for entry, views in gallery.changes(None).put:
        gallery.save_views(entry.id, views._replace(fingerprint=fingerprint), gallery.head())
    store.close()


def test_a_new_store_settles_for_the_old_network_then_moves_up_and_never_down(opened, tmp_path):
    service = opened(OLD)
    assert service.gallery().report().network == "mobilefacenet"
    assert "facecca models fetch" in service.notice
    assert str(tmp_path) not in service.notice
    before = fill(service)
    with opened(BOTH) as service:
        assert (service.engine.network, service.notice) == ("sface", None)
        assert (state(service.gallery()), who(service.gallery(), 7)) == (before, "Bob")
    for engine in "auto", "deep":
        with pytest.raises(NetworkUnavailable, match="with sface, so the service will not start"):
            opened(OLD, engine=engine)


def test_a_chosen_network_stays_without_the_setting_and_through_another_engine(opened):
    opened(BOTH, network="mobilefacenet").close()
    with opened(BOTH) as service:
        assert (service.engine.network, service.notice) == ("mobilefacenet", None)
    with pytest.raises(NetworkUnavailable, match="fetch --network mobilefacenet"):
        opened(("sface",))
    assert network_of(opened(BOTH, engine="classic")) is None
    assert network_of(opened(BOTH)) == "mobilefacenet"
    assert network_of(opened(BOTH, network="sface")) == "sface"


def test_a_network_that_is_given_has_no_stand_in(opened):
    with pytest.raises(NetworkUnavailable, match="is missing"):
        opened(OLD, network="sface")


def test_ones_own_network_wins_over_a_name_and_is_remembered(opened, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert network_of(opened(BOTH, network="sface")) == "custom"
    monkeypatch.chdir(own)
    assert network_of(opened(BOTH)) == "custom"
    with opened(BOTH, network="sface") as service:
        assert "from your own network to the shipped sface" in service.notice


def test_ones_own_network_that_is_gone_is_not_replaced_and_its_path_is_not_shown(opened, own):
    opened(BOTH, network=own).close()
    shutil.rmtree(own)
    with pytest.raises(NetworkUnavailable, match="your own network"):
        opened(BOTH)
    opened(BOTH, engine="classic").close()
    with opened(BOTH) as service:
        assert service.engine.name == "classic"
        assert str(own.parent) not in service.notice


@pytest.mark.parametrize(("at_hand", "expected"), [(OLD, "mobilefacenet"), (BOTH, "sface")])
def test_a_released_store_opens_whole_on_the_best_at_hand(opened, data, at_hand, expected):
    before = fill(opened(OLD))
    as_released(data, RELEASED_FINGERPRINT)
    with opened(at_hand) as service:
        assert service.engine.network == expected
        assert (state(service.gallery()), who(service.gallery(), 7)) == (before, "Bob")


def test_a_released_store_on_its_own_network_asks_for_it(opened, data, own):
    fill(opened(OLD))
    as_released(data, "deep-1-0123456789abcdef")
    for _ in range(2):
        with pytest.raises(NetworkUnavailable, match="Give its folder"):
            opened(BOTH)
    opened(BOTH, network=own).close()
    assert network_of(opened(BOTH)) == "custom"


def test_a_store_that_has_lost_its_record_does_not_move_down(opened):
    service = opened(BOTH)
    service.store.delete_record("service", "engine")
    fill(service)
    with pytest.raises(NetworkUnavailable, match="with sface"):
        opened(OLD)


def test_a_setting_is_a_name_or_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sface").mkdir()  # with no description, so it is no network
    assert Settings(network="sface").network == "sface"
    assert Settings(network="./sface").network == Path("sface")
    with pytest.raises(ValueError, match="buffalo_s, mobilefacenet, sface"):
        Settings(network="arcface")
