"""Every release must open `format1/` and `format2/`, whose crops are drawings.

Never regenerate them.
"""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from app.api.auth.keys import Keys
from storage import npz, records
from storage.errors import Damaged
from storage.postgres import schema
from tests.app.service.people import CROPPED, analyser, counts, state
from tests.postgres import execute

HERE = Path(__file__).parent
FORMATS = "format1", "format2"
# A key as format 1 stored it, bound to nothing but its gallery's name.
OLD_KEY = {
    "sha256": hashlib.sha256(b"old key").hexdigest(),
    "grant": {"role": "manage", "gallery": "office", "id": "k", "name": "", "created": "2027"},
}


@pytest.mark.parametrize("format", FORMATS)
def test_a_data_folder_opens(start, data, format):
    shutil.copytree(HERE / format / "data", data)
    service = start()
    assert service.store.check() == []
    assert service.store.records("service")["engine"] == {"name": "classic"}
    assert [(g.name, g.version) for g in service.galleries()] == [("default", 3), ("office", 1)]
    assert counts(service.gallery("office")) == {"Bob": 1}

    gallery = service.gallery()
    assert counts(gallery) == {"Ada": 2, "No faces": 0, "김민준": 1}
    metadata, [image, _] = state(gallery)["Ada"]
    assert (metadata, hashlib.sha256(image).hexdigest()[:16]) == ({"door": 4}, "7a1d91642dd7cfb3")
    drawing = analyser(gallery).one_face(image, CROPPED)
    as_face = replace(drawing, quality=drawing.quality._replace(is_face=True))
    assert gallery.identify([as_face]).faces[0].candidates[0].label == "Ada"
    gallery.update_person("김민준", new_label="Ada", merge=True)
    assert counts(start().gallery()) == {"Ada": 3, "No faces": 0}


@pytest.mark.parametrize("format", FORMATS)
def test_a_backup_restores(start, data, format):
    shutil.copytree(HERE / format / "data", data)
    service = start()
    with (HERE / format / "backup.zip").open("rb") as archive:
        service.gallery("office").restore(archive, replace=True)
    assert state(service.gallery("office")) == state(service.gallery())


def test_a_key_of_format_2_still_opens_its_gallery(start, data):
    shutil.copytree(HERE / "format2/data", data)
    service = start()
    grant = Keys("owner", service.store).authenticate("00000000-0000-4000-8000-000000000002")
    assert (grant.role, grant.gallery_id) == ("identify", service.gallery("office").id)


def test_format_1_gains_bound_keys_and_a_manifest(start, data, database_url):
    shutil.copytree(HERE / "format1/data", data)
    [bob] = data.glob("galleries/office/people/*.npz")
    if database_url:
        execute(database_url, schema.FORMAT_1)
        execute(database_url, "insert into facecca_galleries values ('office', 'token', 1)")
        entry, _ = records.decode_person(bob.read_bytes(), bob.stem, "")
        row = bob.stem, records.encode_person(entry, {}, 1), bob.read_bytes()
        execute(database_url, "insert into facecca_people values ('office', %s, 1, %s, %s)", *row)
        for record in ("service", "format", '{"version": 1}'), ("keys", "k", json.dumps(OLD_KEY)):
            execute(database_url, "insert into facecca_records values (%s, %s, %s)", *record)
    else:
        (data / "service.npz").write_bytes(npz.encode({"records": {"keys": {"k": OLD_KEY}}}))

    for _ in "migrating", "migrated":
        service = start(url=database_url)
        office = service.gallery("office")
        assert Keys("owner", service.store).authenticate("old key").gallery_id == office.id
        assert (counts(office), office.summary().version) == ({"Bob": 1}, 1)

    if database_url:
        execute(database_url, "delete from facecca_people")
    else:
        bob.unlink()
    with pytest.raises(Damaged, match=f"{bob.stem}.* is missing"):
        start(url=database_url)
