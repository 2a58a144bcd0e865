"""Every release must open `format1/`, whose crops are drawings. Never regenerate it."""

import hashlib
import shutil
from pathlib import Path

from tests.app.service.people import CROPPED, counts, state

FORMAT1 = Path(__file__).parent / "format1"


def test_a_data_folder_of_format_1_opens(start, data):
    shutil.copytree(FORMAT1 / "data", data)
    service = start()
    assert service.store.check() == []
    assert service.store.records("service")["engine"] == {"name": "classic"}
    assert [(g.name, g.version) for g in service.galleries()] == [("default", 3), ("office", 1)]
    assert counts(service.gallery("office")) == {"Bob": 1}

    gallery = service.gallery()
    assert counts(gallery) == {"Ada": 2, "No faces": 0, "김민준": 1}
    metadata, [image, _] = state(gallery)["Ada"]
    assert (metadata, hashlib.sha256(image).hexdigest()[:16]) == ({"door": 4}, "7a1d91642dd7cfb3")
    assert gallery.identify(image, CROPPED).faces[0].candidates[0].label == "Ada"
    gallery.update_person("김민준", new_label="Ada", merge=True)
    assert counts(start().gallery()) == {"Ada": 3, "No faces": 0}


def test_a_backup_of_format_1_restores(start, data):
    shutil.copytree(FORMAT1 / "data", data)
    service = start()
    with (FORMAT1 / "backup.zip").open("rb") as archive:
        service.gallery("office").restore(archive, replace=True)
    assert state(service.gallery("office")) == state(service.gallery())
