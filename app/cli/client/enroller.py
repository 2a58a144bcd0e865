"""Enrolling any number of photos: in batches, a few at once, and each with an outcome."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import typer

from app.cli.client.journal import Journal
from app.cli.client.remote import AT_ONCE, Refused, Remote, reworded
from app.cli.terminal import Status, counted, progress, say, say_json
from app.parallel import in_parallel
from app.photos.folders import Unusable

BATCH_PHOTOS = 50
BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class Photo:
    label: str
    name: str
    """What a report calls it."""
    identity: str
    """Differs for another photo, and for this one once it has changed."""
    read: Callable[[], bytes]
    """Raises Unusable."""


@dataclass
class Outcome:
    """Each photo is in one list, as the JSON object that tells of it."""

    enrolled: list[dict[str, Any]] = field(default_factory=list)
    already_enrolled: list[dict[str, Any]] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.enrolled) + len(self.already_enrolled) + len(self.rejected)

    def accept(
        self, photo: Photo, face_id: str | None, *, new: bool, resembles: str | None = None
    ) -> None:
        told = {"photo": photo.name, "label": photo.label, "face_id": face_id}
        (self.enrolled if new else self.already_enrolled).append(told | {"resembles": resembles})

    def reject(self, name: str, label: str | None, code: str, message: str) -> None:
        self.rejected.append({"photo": name, "label": label, "code": code, "message": message})

    def add(self, other: "Outcome") -> None:
        self.enrolled += other.enrolled
        self.already_enrolled += other.already_enrolled
        self.rejected += other.rejected


Batch = list[tuple[Photo, bytes]]


class Enroller:
    def __init__(self, remote: Remote, search: dict[str, Any]) -> None:
        self._remote, self._search = remote, search
        self._journal = Journal(remote)

    def run(self, photos: Sequence[Photo], *, dry: bool = False) -> Outcome:
        """A dry run only looks for each photo's face."""
        self._remote.json("GET", "/people", options={"limit": 0})  # a wrong key shows at once
        outcome, unsent = Outcome(), Outcome()
        with progress("Checking" if dry else "Enrolling", len(photos)) as advance:
            batches = self._batches(photos, unsent, advance)
            for part in in_parallel(self._try if dry else self._send, batches, AT_ONCE):
                outcome.add(part)
                advance(len(part))
        outcome.add(unsent)
        return outcome

    def _batches(
        self, photos: Iterable[Photo], unsent: Outcome, advance: Callable[[int], None]
    ) -> Iterator[Batch]:
        batch: Batch = []
        for photo in photos:
            if face_id := self._journal.face_of(photo.label, photo.identity):
                unsent.accept(photo, face_id, new=False)
                advance(1)
                continue
            try:
                image = photo.read()
            except Unusable as error:
                unsent.reject(photo.name, photo.label, error.code, str(error))
                advance(1)
                continue
            size = len(image) + sum(len(each) for _, each in batch)
            if batch and (len(batch) == BATCH_PHOTOS or size > BATCH_BYTES):
                yield batch
                batch = []
            batch.append((photo, image))
        if batch:
            yield batch

    def _send(self, batch: Batch) -> Outcome:
        outcome = Outcome()
        labels = [photo.label.encode(errors="surrogatepass") for photo, _ in batch]
        images = [("images", (str(number), image)) for number, (_, image) in enumerate(batch)]
        try:
            answer = self._remote.json(
                "POST", "/enroll", options=self._search, data={"label": labels}, files=images
            )
        except Refused as refusal:
            if "rejected" not in refusal.body:
                return self._narrow_down(batch, refusal)
            answer = refusal.body
        for each in answer["enrolled"]:
            photo, face_id = batch[int(each["filename"])][0], each["face_id"]
            self._journal.note(photo.label, photo.identity, face_id)
            outcome.accept(photo, face_id, new=not each["duplicate"], resembles=each["resembles"])
        for each in answer["rejected"]:
            photo = batch[int(each["filename"])][0]
            outcome.reject(photo.name, photo.label, each["code"], reworded(each["message"]))
        return outcome

    def _narrow_down(self, batch: Batch, refusal: Refused) -> Outcome:
        """One bad label or huge file fails a whole request, as does a proxy's lower limit."""
        if refusal.http_status != 413 and refusal.code not in ("bad_label", "label_case"):
            raise refusal
        outcome = Outcome()
        if half := len(batch) // 2:
            outcome.add(self._send(batch[:half]))
            outcome.add(self._send(batch[half:]))
        else:
            outcome.reject(batch[0][0].name, batch[0][0].label, refusal.code, str(refusal))
        return outcome

    def _try(self, batch: Batch) -> Outcome:
        from app.service.errors import Invalid
        from app.service.labels import valid_label

        outcome = Outcome()
        options = self._search | {"gallery": None, "face": self._search["face"] or "auto"}
        for photo, image in batch:
            try:
                valid_label(photo.label)
                if not self._remote.json("POST", "/detect", options=options, content=image)[
                    "faces"
                ]:
                    raise Unusable("no_face", "No face was found.")
            except (Invalid, Unusable, Refused) as error:
                if isinstance(error, Refused) and error.http_status not in (413, 422):
                    raise
                outcome.reject(photo.name, photo.label, error.code, str(error))
            else:
                outcome.accept(photo, None, new=True)
        return outcome


def report(outcome: Outcome, everyone: Iterable[str], as_json: bool, *, dry: bool = False) -> None:
    """Tell what became of the photos and who is left without one, and end the command."""
    served = {each["label"] for each in outcome.enrolled + outcome.already_enrolled}
    left_out = sorted(set(everyone) - served)
    if as_json:
        say_json(vars(outcome) | {"without_photo": left_out, "dry_run": dry})
    else:
        for each in outcome.enrolled:
            if each["resembles"]:
                say(f"Check {each['photo']}: it looks like {each['resembles']}.")
        for each in outcome.rejected:
            say(f"Not enrolled: {each['photo']}: {each['message']}")
        for label in left_out:
            say(f"No usable photo: {label}")
        people = counted(len({each["label"] for each in outcome.enrolled}), "person", "people")
        say(
            f"{'Would enrol' if dry else 'Enrolled'} {counted(len(outcome.enrolled), 'photo')} of "
            f"{people}. Already there: {len(outcome.already_enrolled):,}. "
            f"Not enrolled: {len(outcome.rejected):,}."
        )
    if outcome.rejected or left_out:
        raise typer.Exit(Status.INCOMPLETE if served else Status.FAILED)
