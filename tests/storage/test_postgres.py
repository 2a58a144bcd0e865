import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.service.opening import open_store
from storage.errors import Damaged, DiskFailure, NewerFormat, Unavailable
from storage.store import Change
from tests.postgres import execute
from tests.storage.stores import commit, contents, someone

psycopg = pytest.importorskip("psycopg")


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def store(url):
    with closing(open_store(None, url)) as store:
        store.create_gallery("g")
        yield store


def test_replicas_may_start_together_on_an_empty_database(url):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: open_store(None, url), range(4)))
    assert [store.create_gallery("g") for store in stores] == [True, False, False, False]
    for store in stores:
        store.close()


def test_catching_up_reads_only_what_changed(store):
    ada, cy = someone("Ada"), someone("Cy")
    then = commit(store, ada, someone("Bob"))
    commit(store, cy, drop=[ada.entry.id])
    changes = store.gallery("g").changes(then)
    assert not changes.complete
    assert ([entry for entry, _ in changes.put], changes.drop) == ([cy.entry], [ada.entry.id])


def test_an_erased_person_leaves_only_an_id(store, url):
    ada = someone("Ada")
    commit(store, ada)
    commit(store, drop=[ada.entry.id], erases=True)
    assert execute(url, "table facecca_people") == [("g", ada.entry.id, 2, None, None, None)]


def test_a_checkpoint_that_races_with_an_erasure_loses(store, url):
    ada = someone("Ada")
    before = commit(store, ada)
    late = threading.Thread(target=store.gallery("g").save_checkpoint, args=(b"Ada's sums", before))
    with store.gallery("g").locked():
        store.gallery("g").commit(Change(drop=[ada.entry.id], erases=True))
        late.start()
        while late.is_alive() and not execute(url, "select 1 from pg_locks where not granted"):
            pass
    late.join()
    assert store.gallery("g").checkpoint() is None


def test_an_outage_is_an_error_and_ends_by_itself(store, postgres):
    head = commit(store, someone("Ada"))
    postgres.stop("immediate")
    try:
        for ask in (
            store.galleries,
            lambda: store.gallery("g").head(),
            lambda: commit(store, someone("Bob")),
        ):
            with pytest.raises(Unavailable):
                ask()
    finally:
        postgres.start()
    assert store.gallery("g").head() == head
    postgres.restart()
    commit(store, someone("Cy"))
    assert set(contents(store)) == {"Ada", "Cy"}


def test_a_connection_lost_in_a_change_leaves_it_absent(store, url):
    def people():
        yield someone("Ada")
        execute(
            url,
            "select pg_terminate_backend(pid, 5000) from pg_stat_activity "
            "where datname = current_database() and application_name = 'facecca'",
        )
        yield someone("Bob")

    with pytest.raises(Unavailable), store.gallery("g").locked():
        store.gallery("g").commit(Change(people()))
    assert (store.gallery("g").head().sequence, contents(store)) == (0, {})


def test_a_database_that_does_not_answer_times_out(store, url, monkeypatch):
    monkeypatch.setattr("storage.postgres.database.QUICK_TIMEOUT_SECONDS", 0.2)
    with psycopg.connect(url) as blocker:
        blocker.execute("lock facecca_galleries")
        with pytest.raises(Unavailable):
            store.gallery("g").head()
    monkeypatch.undo()
    assert store.gallery("g").head().sequence == 0


def test_a_read_only_database_still_reads(store, url):
    commit(store, someone("Ada"))
    execute(url, f"alter database {url.rpartition('/')[2]} set default_transaction_read_only = on")
    with closing(open_store(None, url)) as store:
        with pytest.raises(DiskFailure):
            commit(store, someone("Bob"))
        assert list(contents(store)) == ["Ada"]


def test_a_damaged_row_is_named_set_aside_and_erased_with_its_label(store, url):
    ada, again = someone("Ada"), someone("Ada")
    commit(store, ada, someone("Bob"))
    cut = "update facecca_people set header = '', record = substr(record, 1, 900) where id = %s"
    execute(url, cut, ada.entry.id)
    with pytest.raises(Damaged, match=ada.entry.id):
        store.gallery("g").changes(None)
    assert [found.repair for found in store.check()] == [None]
    assert len(store.check(set_aside=True)) == 1
    assert list(contents(store)) == ["Bob"]
    assert execute(url, "select id from facecca_damaged") == [(ada.entry.id,)]
    commit(store, again)
    commit(store, drop=[again.entry.id], erases=True, erased_labels=["Ada"])
    assert execute(url, "table facecca_damaged") == []


def test_a_row_whose_copy_of_the_header_is_damaged_is_repaired_from_its_record(store, url):
    commit(store, someone("Ada", "ab"))
    whole = contents(store)
    execute(url, "update facecca_people set header = ''")
    assert len(store.check(set_aside=True)) == 1
    assert contents(store) == whole


def test_a_newer_format_is_refused(store, url):
    store.put_record("service", "format", {"version": 3})
    with pytest.raises(NewerFormat):
        open_store(None, url)


@pytest.mark.parametrize("form", ["postgresql://me:hunter2@127.0.0.1:{}/db", "me:hunter2@{}"])
def test_a_failure_to_connect_does_not_show_the_password(form, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable) as raised:
            open_store(None, form.format(deaf.getsockname()[1]))
    assert "hunter2" not in str(raised.value) + caplog.text
