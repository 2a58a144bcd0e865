"""Names a camera's MQTT topics, and describes them for Home Assistant's discovery."""

import hashlib
import re
from typing import Any

BIRTH_TOPIC = "homeassistant/status"
# Home Assistant reads these three as "no value", so a person with such a name gets a suffix.
LAST_PERSON = (
    "{% set name = value_json.last_person %}"
    "{{ name ~ ' (person)' if name in ['None', 'unknown', 'unavailable'] else name }}"
)


class Topics:
    def __init__(self, camera: str) -> None:
        self.camera = camera
        self.id = re.sub(r"[^A-Za-z0-9_-]+", "_", camera)[:64]
        if self.id != camera:  # the digest keeps apart names that differ only in what was replaced
            self.id += "_" + hashlib.sha256(ascii(camera).encode()).hexdigest()[:6]
        self.event = f"facecca/{self.id}/event"
        self.state = f"facecca/{self.id}/state"
        self.availability = f"facecca/{self.id}/availability"


def discovery(topics: Topics) -> dict[str, dict[str, Any]]:
    """Return each entity's configuration, by its topic. No template holds a user's text."""
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("sensor", "people"): {
            "name": "People",
            "icon": "mdi:account-group",
            "value_template": "{{ value_json.people | length }}",
            "json_attributes_topic": topics.state,
            "json_attributes_template": "{{ dict(names=value_json.people) | tojson }}",
        },
        ("sensor", "last_person"): {
            "name": "Last person",
            "icon": "mdi:face-recognition",
            "value_template": LAST_PERSON,
        },
        ("binary_sensor", "unknown"): {
            "name": "Unknown person",
            "device_class": "occupancy",
            "value_template": "{{ 'ON' if value_json.unknown else 'OFF' }}",
        },
        ("binary_sensor", "watching"): {
            "name": "Watching",
            "device_class": "connectivity",
            "entity_category": "diagnostic",
            "value_template": "{{ 'ON' if value_json.watching else 'OFF' }}",
        },
        ("event", "visit"): {
            "name": "Visit",
            "state_topic": topics.event,
            "event_types": ["arrived", "left"],
            "value_template": "{{ dict(value_json, event_type=value_json.event) | tojson }}",
        },
    }
    device = f"facecca_{topics.id}"
    return {
        f"homeassistant/{platform}/{device}/{entity}/config": {
            "unique_id": f"{device}_{entity}",
            "state_topic": topics.state,
            "availability_topic": topics.availability,
            "qos": 1,
            "device": {"identifiers": [device], "name": topics.camera, "manufacturer": "facecca"},
            "origin": {"name": "facecca"},
            **configuration,
        }
        for (platform, entity), configuration in entities.items()
    }
