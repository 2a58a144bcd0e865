"""Any sequence of requests and restarts leaves the service like a dict that was told the same."""

import copy
import io
import tempfile
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from app.service.errors import Conflict, NotFound
from app.service.opening import open_store
from app.service.service import Service
from app.settings import Settings
from tests.app.service.people import enrol, scores
from tests.engines import engine

LABELS = st.sampled_from(["Ada", "ada", "Bob", "Cy"])
PHOTOS = st.integers(1, 5)


class Machine(RuleBasedStateMachine):
    """`people` maps a label to its metadata and to its face ids by photo."""

    def __init__(self, url):
        super().__init__()
        self.url, self.stack = url, ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.running = self.stack.enter_context(ExitStack())
        self.people, self.saved, self.gallery = {}, None, None
        self.restart()
        self.gallery.delete_everyone()

    def teardown(self):
        self.stack.close()

    def clashes(self, label, but=None):
        return any(
            other not in (label, but) and other.lower() == label.lower() for other in self.people
        )

    def faces(self):
        return [(label, photo) for label, (_, own) in sorted(self.people.items()) for photo in own]

    def take(self, label, photo):
        metadata, faces = self.people[label]
        face = faces.pop(photo)
        if not faces and not metadata:
            del self.people[label]
        return face

    @rule()
    def restart(self):
        before = self.gallery and (self.gallery.summary(), scores(self.gallery))
        self.running.close()
        service = Service(open_store(self.folder, self.url), engine("paper"), Settings())
        self.gallery = self.running.enter_context(service).gallery()
        if before:
            assert self.gallery.summary() == before[0]
            assert scores(self.gallery) == pytest.approx(before[1], abs=1e-3)

    @rule(label=LABELS, photos=st.lists(PHOTOS, min_size=1, max_size=3))
    def enrol(self, label, photos):
        with pytest.raises(Conflict) if self.clashes(label) else nullcontext():
            ids = enrol(self.gallery, label, 5, photos)
            faces = self.people.setdefault(label, ({}, {}))[1]
            assert [faces.setdefault(*pair) for pair in zip(photos, ids, strict=True)] == ids

    @rule(label=LABELS)
    def delete_person(self, label):
        with nullcontext() if self.people.pop(label, None) else pytest.raises(NotFound):
            self.gallery.delete_person(label)

    @rule(label=LABELS, metadata=st.dictionaries(st.sampled_from("ab"), st.integers(0, 1)))
    def describe(self, label, metadata):
        with nullcontext() if label in self.people else pytest.raises(NotFound):
            self.gallery.update_person(label, metadata=metadata)
            self.people[label] = metadata, self.people[label][1]

    @rule(label=LABELS, new=LABELS, merge=st.booleans())
    def rename(self, label, new, merge):
        taken = new != label and new in self.people
        refused = self.clashes(new, but=label) or (taken and not merge)
        error = NotFound if label not in self.people else Conflict if refused else None
        with pytest.raises(error) if error else nullcontext():
            self.gallery.update_person(label, new_label=new, merge=merge)
            metadata, faces = self.people.pop(label)
            kept_metadata, kept = self.people.get(new, ({}, {}))
            self.people[new] = metadata | kept_metadata, kept | faces | kept

    @rule(pick=st.integers(0, 20), to=st.none() | LABELS)
    def delete_or_move_a_face(self, pick, to):
        if not (faces := self.faces()):
            return
        label, photo = faces[pick % len(faces)]
        face = self.people[label][1][photo]
        if to is None:
            self.gallery.delete_face(self.take(label, photo))
            return
        with pytest.raises(Conflict) if self.clashes(to) else nullcontext():
            self.gallery.move_face(face, to)
            if to != label:
                self.people.setdefault(to, ({}, {}))[1].setdefault(photo, self.take(label, photo))

    @rule(restore=st.booleans())
    def back_up_or_restore(self, restore):
        if restore and self.saved:
            self.gallery.restore(io.BytesIO(self.saved[0]), replace=True)
            self.people = copy.deepcopy(self.saved[1])
        else:
            self.saved = b"".join(self.gallery.backup()), copy.deepcopy(self.people)

    @invariant()
    def they_agree(self):
        shown = self.gallery.people().items
        assert {p.label: (p.metadata, [face.face_id for face in p.faces]) for p in shown} == {
            label: (metadata, list(faces.values()))
            for label, (metadata, faces) in self.people.items()
        }
        assert set(scores(self.gallery)) == {label for label, _ in self.faces()}


def test_the_service_behaves_like_the_plain_model(database_url):
    run_state_machine_as_test(
        seed(2)(lambda: Machine(database_url)),
        settings=settings(max_examples=12, stateful_step_count=30, deadline=None, database=None),
    )
