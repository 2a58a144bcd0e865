"""Enrols any number of photos on a server, in batches, a few batches at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.cli.client.journal import Journal
from app.cli.client.outcomes import WARNING_FIELDS, PhotoOutcomes
from app.cli.client.remote import PARALLEL_REQUESTS, Refused, Remote
from app.cli.failure import with_advice
from app.parallel import in_parallel
from app.service.errors import Invalid
from app.terminal import progress
from model.errors import UnusablePhoto

MAX_BATCH_PHOTOS = 50
MAX_BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class PhotoToEnrol:
    label: str
    name: str
    """Stands for the photo in a report."""
    identity: str
    """Differs for another photo, and for this one once it has changed."""
    read: Callable[[], bytes]
    """Returns the file's bytes, or raises UnusablePhoto."""


Batch = list[tuple[PhotoToEnrol, bytes]]


class Enroller:
    def __init__(
        self,
        remote: Remote,
        face: str | None,
        detect: bool,
        min_face: int | None,
        liveness: bool = False,
    ) -> None:
        self._remote, self._journal = remote, Journal(remote)
        self._search = {"face": face, "detect": detect, "min_face": min_face, "liveness": liveness}

    def run(self, photos: Sequence[PhotoToEnrol], *, dry: bool = False) -> PhotoOutcomes:
        """Enrol the photos or, in a dry run, only look for each one's face."""
        self._remote.json("GET", "/people", options={"limit": 0})  # a wrong key shows at once
        outcomes, unsent = PhotoOutcomes(), PhotoOutcomes()
        with progress("Checking" if dry else "Enrolling", len(photos)) as bar:
            batches = self._batches(photos, unsent, bar.advance)
            for part in in_parallel(self._check if dry else self._send, batches, PARALLEL_REQUESTS):
                bar.advance(outcomes.add(part))
        outcomes.add(unsent)
        return outcomes

    def _batches(
        self, photos: Iterable[PhotoToEnrol], unsent: PhotoOutcomes, advance: Callable[[int], None]
    ) -> Iterator[Batch]:
        """Yield batches to send. Photos already enrolled, or unreadable, go to `unsent`."""
        batch: Batch = []
        for photo in photos:
            if face_id := self._journal.face_of(photo.label, photo.identity):
                unsent.accept(photo.name, photo.label, face_id, new=False)
                advance(1)
                continue
            try:
                image = photo.read()
            except UnusablePhoto as error:
                unsent.reject(photo.name, photo.label, error.code, str(error))
                advance(1)
                continue
            size = len(image) + sum(len(each) for _, each in batch)
            if batch and (len(batch) == MAX_BATCH_PHOTOS or size > MAX_BATCH_BYTES):
                yield batch
                batch = []
            batch.append((photo, image))
        if batch:
            yield batch

    def _send(self, batch: Batch) -> PhotoOutcomes:
        outcomes = PhotoOutcomes()
        labels = [photo.label.encode(errors="surrogatepass") for photo, _ in batch]
        images = [("images", (str(number), image)) for number, (_, image) in enumerate(batch)]
        try:
            answer = self._remote.json(
                "POST", "/enroll", options=self._search, data={"label": labels}, files=images
            )
        except Refused as refusal:
            if "rejected" not in refusal.body:
                return self._send_in_halves(batch, refusal)
            answer = refusal.body
        for each in answer["enrolled"]:
            photo, face_id = batch[int(each["filename"])][0], each["face_id"]
            self._journal.note(photo.label, photo.identity, face_id)
            new, warnings = not each["duplicate"], {key: each.get(key) for key in WARNING_FIELDS}
            outcomes.accept(photo.name, photo.label, face_id, new=new, **warnings)
        for each in answer["rejected"]:
            photo, code = batch[int(each["filename"])][0], each["code"]
            outcomes.reject(photo.name, photo.label, code, with_advice(code, each["message"]))
        return outcomes

    def _send_in_halves(self, batch: Batch, refusal: Refused) -> PhotoOutcomes:
        """Send each half alone, since one bad label or huge file fails a whole request.

        So does a proxy with a lower limit than the server's.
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
        from app.service.labels import valid_label

        outcomes = PhotoOutcomes()
        options = self._search | {"gallery": None, "face": self._search["face"] or "auto"}
        for photo, image in batch:
            try:
                valid_label(photo.label)
                answer = self._remote.json("POST", "/detect", options=options, content=image)
                if not answer["faces"]:
                    raise UnusablePhoto("no_face", "No face was found.")
            except (Invalid, UnusablePhoto, Refused) as error:
                if isinstance(error, Refused) and error.http_status not in (413, 422):
                    raise
                outcomes.reject(photo.name, photo.label, error.code, str(error))
            else:
                outcomes.accept(photo.name, photo.label, None, new=True)
        return outcomes
