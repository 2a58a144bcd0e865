import gc
import json

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from app.cli.watch import presence
from app.cli.watch.home_assistant import Topics, discovery
from app.cli.watch.mqtt import publishing
from app.cli.watch.presence import Presence
from tests.camera_rig import PASSWORD, until

EVENT, STATE, AVAILABILITY = (f"facecca/door/{name}" for name in ("event", "state", "availability"))
PEOPLE = "homeassistant/sensor/facecca_door/people/config"


def shown(entity, message, template="value_template"):
    """Render an entity's template with Jinja, as Home Assistant does."""
    [configuration] = (v for k, v in discovery(Topics("door")).items() if f"/{entity}/" in k)
    environment = ImmutableSandboxedEnvironment()
    return environment.from_string(configuration[template]).render(value_json=message)


def test_the_state_is_retained_for_a_while_and_its_names_go_on_exit(broker, event):
    with broker.listener() as early, publishing(broker.url, "door") as publisher:
        publisher.send(event("arrived", 1, "Ada"))
        publisher.send(event("arrived", 2))
        publisher.send(event("arrived", 3, reason="low_quality"))
        publisher.set_watching(True)
        state = {"people": ["Ada"], "unknown": 1, "last_person": "Ada", "watching": True}
        until(lambda: state in early.heard(STATE))
        assert [each["label"] for each in early.heard(EVENT)] == ["Ada", None, None]
        assert {message.qos for message in early.messages} == {1}
        with broker.listener() as late:
            until(lambda: len(late.messages) == 7)
            assert (late.heard(STATE), late.heard(EVENT)) == ([state], [])
            [named] = (message for message in late.messages if b"Ada" in message.payload)
            assert 0 < named.properties.MessageExpiryInterval <= 300
    with broker.listener() as late:
        until(lambda: len(late.messages) == 7)
        assert late.heard(AVAILABILITY) == ["offline"]
        assert not any(b"Ada" in message.payload for message in late.messages)


def test_discovery_is_repeated_for_a_new_home_assistant_and_a_new_broker(broker, event, capsys):
    with publishing(broker.url, "door") as publisher:
        with broker.listener() as client:
            until(lambda: client.heard(STATE))
            client.publish("homeassistant/status", "online")
            until(lambda: len(client.heard(PEOPLE)) == 2)
            client.publish(AVAILABILITY, "offline", retain=True)  # an earlier connection's will
            until(lambda: client.heard(AVAILABILITY)[-2:] == ["offline", "online"])
        broker.stop()
        until(lambda: "broker is away" in capsys.readouterr().err)
        publisher.send(event("arrived", 1, "Ada"))
        with broker.start().listener() as client:
            until(lambda: any(state["people"] == ["Ada"] for state in client.heard(STATE)))
            assert client.heard(PEOPLE)
            assert [each["label"] for each in client.heard(EVENT)] == ["Ada"]
    assert "broker is back" in capsys.readouterr().err


# After a failed handshake, paho leaves its socket to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
def test_tls_checks_the_brokers_certificate(broker, monkeypatch, capsys):
    url = f"mqtts://me:{PASSWORD}@127.0.0.1:{broker.tls_port}"
    with publishing(url, "door"):
        until(lambda: "certificate verify failed" in capsys.readouterr().err)
    gc.collect()
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.certificate))
    with broker.listener() as client, publishing(url, "door"):
        until(lambda: client.heard(AVAILABILITY) == ["online"])


def test_a_wrong_password_is_reported_and_not_quoted(broker, capsys):
    with publishing(broker.url.replace(PASSWORD, "s3cr"), "door"):
        stderr = until(lambda: capsys.readouterr().err)
    assert "Not authorized" in stderr
    assert "s3cr" not in stderr


def test_a_user_who_may_not_publish_is_told(broker, capsys):
    folder = broker.log.parent
    (folder / "rights").write_text("user me\ntopic read #\n")
    with (folder / "mosquitto.conf").open("a") as configuration:
        configuration.write(f"acl_file {folder / 'rights'}\n")
    broker.stop()
    with publishing(broker.start().url, "door"):
        until(lambda: "refuses messages (Not authorized)" in capsys.readouterr().err)


def test_any_camera_name_gives_topics_of_its_own():
    names = ["a/b", "a#b", "a+b", "a_b", "{{ 1 }}", "門", "庭", "x" * 999]
    assert len({Topics(name).id for name in names}) == len(names)
    for name in names:
        assert Topics(name).state.count("/") == 2
        for topic, configuration in discovery(Topics(name)).items():
            assert not set(topic) & set("#+{ ")
            assert configuration["device"]["name"] == name


@pytest.mark.parametrize("name", ["unknown", "None", "{{ 7 * 7 }}", 'A "B"'])
def test_any_persons_name_stays_a_name_in_home_assistant(event, name):
    view, arrival = Presence(), event("arrived", 1, name)
    assert shown("last_person", view.state()) == "None"
    view.update(arrival)
    assert shown("last_person", view.state()).startswith(name)
    assert shown("last_person", view.state()) not in ("None", "unknown")
    assert (shown("people", view.state()), shown("unknown", view.state())) == ("1", "OFF")
    assert json.loads(shown("people", view.state(), "json_attributes_template")) == {
        "names": [name]
    }
    fired = json.loads(shown("visit", arrival.as_dict()))
    assert (fired["event_type"], fired["label"]) == ("arrived", name)


def test_a_person_who_is_deleted_in_view_is_forgotten_at_once(event):
    view = Presence()
    for each in event("arrived", 1, "Ada"), event("arrived", 2), event("left", 2):
        view.update(each)
    assert view.state()["last_person"] == "Ada"
    view.update(event("left", 1))
    assert view.state()["last_person"] is None


def test_the_last_person_is_forgotten_some_time_after_leaving(event, monkeypatch):
    view = Presence()
    for remembered, expected in (60, "Ada"), (0, None):
        monkeypatch.setattr(presence, "REMEMBER_SECONDS", remembered)
        view.update(event("arrived", 1, "Ada"))
        assert view.state()["last_person"] == "Ada"
        view.update(event("left", 1, "Ada"))
        assert view.state()["last_person"] == expected
