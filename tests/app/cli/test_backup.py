import pytest

from tests.faces import encode, photo
from tests.server import enrol, facecca


def test_a_backup_is_private_and_restores_only_where_nothing_is_lost(
    tmp_path, run, tenant, labels, proxy
):
    file = tmp_path / "backup.zip"
    enrol(tenant, "Ada", encode(photo(1, 1)))
    assert run("backup", file, "--json").json["people"] == 1
    assert file.stat().st_mode & 0o777 == 0o600

    enrol(tenant, "Bob", encode(photo(2, 1)))
    assert run("backup", file, "--json").json["code"] == "file_exists"
    assert run("restore", file, "--json").json["code"] == "gallery_not_empty"
    assert labels() == {"Ada": 1, "Bob": 1}

    busy = [(503, {"Retry-After": "0"}, b"")]
    url = proxy(lambda path, _: path.startswith("/restore") and busy and busy.pop())
    assert run("restore", file, "--replace", url=url).stdout == "Restored 1 person with 1 face.\n"
    assert (labels(), busy) == ({"Ada": 1}, [])


def test_a_gallery_is_made_only_on_request(tmp_path, server, gallery, run):
    run("backup", tmp_path / "empty.zip")
    command = "restore", tmp_path / "empty.zip", "--gallery", f"{gallery}-new"
    assert facecca(*command, url=server.url, key=server.key).returncode == 1
    assert facecca(*command, "--create", url=server.url, key=server.key).returncode == 0
    assert server.http.delete(f"/galleries/{gallery}-new").status_code == 204


@pytest.mark.parametrize(("headers", "status"), [({"Content-Length": 999}, 4), ({}, 1)])
def test_a_download_cut_short_leaves_the_earlier_backup(save, run, proxy, headers, status):
    file = save("backups/backup.zip", b"earlier")
    url = proxy(lambda *_: (200, headers, b"PK\3\4"))
    assert run("backup", file, "--overwrite", url=url).returncode == status
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"earlier"]
