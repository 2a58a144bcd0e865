"""Enrols any number of photos on a server, in batches, a few batches at once."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from app.cli.client.history import History, PhotoToEnrol
from app.cli.client.journal import Journal
from app.cli.client.outcomes import WARNING_FIELDS, PhotoOutcomes
from app.cli.client.people import EnrolledPeople
from app.cli.client.remote import PARALLEL_REQUESTS, Refused, Remote
from app.cli.failure import with_advice
from app.parallel import in_parallel
from app.photos.sheets.people import id_conflict
from app.service.errors import Invalid
from app.service.labels import valid_label
from app.terminal import progress
from model.errors import UnusablePhoto

FIRST_BATCH_PHOTOS, MAX_BATCH_PHOTOS = 10, 50
MAX_BATCH_BYTES = 8 << 20

Batch = list[tuple[PhotoToEnrol, bytes]]


class Enroller:
    """Enrols photos or, in a dry run, only looks for each one's face.

    `search` holds the API's options for finding a face. With `create`, a dry run treats a
    missing gallery as an empty one.
    """

    def __init__(
        self, remote: Remote, search: dict[str, Any], *, dry: bool = False, create: bool = False
    ) -> None:
        self._remote, self._search, self._dry = remote, search, dry
        people = EnrolledPeople(remote, may_be_missing=create)
        self.history = History(Journal(remote, read_only=dry), people)

    def run(self, photos: Sequence[PhotoToEnrol], *, include_erased: bool) -> PhotoOutcomes:
        outcomes, unsent = PhotoOutcomes(), PhotoOutcomes()
        work = self._check if self._dry else self._send
        with progress("Checking" if self._dry else "Enrolling", len(photos)) as bar:
            batches = _batches(self._to_send(photos, include_erased, unsent, bar.advance))
            for part in in_parallel(work, batches, PARALLEL_REQUESTS):
                bar.advance(outcomes.add(part))
        outcomes.add(unsent)
        return outcomes

    def _to_send(
        self,
        photos: Sequence[PhotoToEnrol],
        include_erased: bool,
        unsent: PhotoOutcomes,
        advance: Callable[[int], None],
    ) -> Iterator[tuple[PhotoToEnrol, bytes]]:
        """Yield the photos that the server needs, with their bytes. The rest go to `unsent`."""
        erased = set() if include_erased else self.history.erased_labels(photos)
        for photo in sorted(photos, key=lambda photo: photo.face or ""):  # for full batches
            try:
                if photo.label in erased:
                    unsent.skip(photo.name, photo.label, "person_erased")
                elif (image := self._needed(photo, include_erased, unsent)) is not None:
                    yield photo, image
                    continue
            except UnusablePhoto as error:
                unsent.reject(photo.name, photo.label, error.code, str(error))
            advance(1)

    def _needed(
        self, photo: PhotoToEnrol, include_erased: bool, unsent: PhotoOutcomes
    ) -> bytes | None:
        """Return the photo's bytes if it is to be sent, and otherwise say why not in `unsent`."""
        history, person = self.history, self.history.people.find(photo.label)
        if face_id := history.unchanged_face(photo):
            unsent.accept(photo.name, photo.label, face_id, new=False)
        elif face_id := history.enrolled_face(photo, image := photo.read()):
            history.note(photo, image, face_id)
            unsent.accept(photo.name, photo.label, face_id, new=False)
        elif not include_erased and history.was_removed(photo, image):
            unsent.skip(photo.name, photo.label, "face_removed" if person else "person_erased")
        elif person and (difference := id_conflict(person["metadata"], photo.metadata)):
            message = (
                f"The {person['label']} who is enrolled {difference}. Give a second person a label "
                "of their own. For the same person, pass that column to --ignore-column."
            )
            unsent.reject(photo.name, photo.label, "other_person", message)
        else:
            return image
        return None

    def _send(self, batch: Batch) -> PhotoOutcomes:
        outcomes = PhotoOutcomes()
        form = {"label": [photo.label.encode(errors="surrogatepass") for photo, _ in batch]}
        metadata = [{k: cell for k, cell in photo.metadata.items() if cell} for photo, _ in batch]
        if any(metadata):
            form["metadata"] = [json.dumps(each, ensure_ascii=False).encode() for each in metadata]
        images = [("images", (str(number), image)) for number, (_, image) in enumerate(batch)]
        try:
            answer = self._remote.json(
                "POST", "/enroll", options=self._options(batch[0][0]), data=form, files=images
            )
        except Refused as refusal:
            if "rejected" not in refusal.body:
                return self._send_in_halves(batch, refusal)
            answer = refusal.body
        for each in answer["enrolled"]:
            (photo, image), face_id = batch[int(each["filename"])], each["face_id"]
            self.history.note(photo, image, face_id)
            new, warnings = not each["duplicate"], {key: each.get(key) for key in WARNING_FIELDS}
            outcomes.accept(photo.name, photo.label, face_id, new=new, **warnings)
        for each in answer["rejected"]:
            photo, code = batch[int(each["filename"])][0], each["code"]
            outcomes.reject(photo.name, photo.label, code, with_advice(code, each["message"]))
        return outcomes

    def _send_in_halves(self, batch: Batch, refusal: Refused) -> PhotoOutcomes:
        """Send each half alone, since one bad label or huge file fails a whole request.

        A proxy with a lower size limit than the server's can also refuse a whole batch.
        """
        if refusal.http_status != 413 and refusal.code not in ("bad_label", "label_case"):
            raise refusal
        outcomes = PhotoOutcomes()
        if half := len(batch) // 2:
            outcomes.add(self._send(batch[:half]))
            outcomes.add(self._send(batch[half:]))
        else:
            outcomes.reject(batch[0][0].name, batch[0][0].label, refusal.code, str(refusal))
        return outcomes

    def _check(self, batch: Batch) -> PhotoOutcomes:
        """Foresee what enrolling would do, from each photo's label and whether it has a face."""
        outcomes = PhotoOutcomes()
        options = self._options(batch[0][0])
        options |= {"gallery": None, "face": options["face"] or "auto"}
        for photo, image in batch:
            try:
                valid_label(photo.label)
                answer = self._remote.json("POST", "/detect", options=options, content=image)
                if not answer["faces"]:
                    raise UnusablePhoto("no_face", "No face was found.")
            except (Invalid, UnusablePhoto, Refused) as error:
                if isinstance(error, Refused) and not error.blames_photo:
                    raise
                outcomes.reject(photo.name, photo.label, error.code, str(error))
            else:
                outcomes.accept(photo.name, photo.label, None, new=True)
        return outcomes

    def _options(self, photo: PhotoToEnrol) -> dict[str, Any]:
        return self._search | {"face": photo.face or self._search["face"]}


def _batches(photos: Iterable[tuple[PhotoToEnrol, bytes]]) -> Iterator[Batch]:
    """Yield batches of bounded size. A request has one `face` option, and so has a batch.

    The first few are small, or a short run would be one request and use one of the server's cores.
    """
    limits = chain([FIRST_BATCH_PHOTOS] * PARALLEL_REQUESTS, repeat(MAX_BATCH_PHOTOS))
    batch: Batch = []
    limit = next(limits)
    for photo, image in photos:
        size = len(image) + sum(len(each) for _, each in batch)
        full = len(batch) == limit or size > MAX_BATCH_BYTES
        if batch and (full or photo.face != batch[0][0].face):
            yield batch
            batch, limit = [], next(limits)
        batch.append((photo, image))
    if batch:
        yield batch
