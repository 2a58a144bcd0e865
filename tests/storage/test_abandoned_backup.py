import gc

from storage.archive import ArchiveWriter


def test_an_abandoned_archive_is_collected_without_complaint(monkeypatch):
    complaints = []
    monkeypatch.setattr("sys.unraisablehook", complaints.append)
    writer = ArchiveWriter()
    writer.add("someone", b"a record", None)
    cycle = [writer]
    cycle.append(cycle)
    del writer, cycle
    gc.collect()
    assert complaints == []
