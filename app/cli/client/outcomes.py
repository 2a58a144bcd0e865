"""Collects what became of each photo of an enrolment, and reports it."""

from collections.abc import Iterable
from typing import Any

import typer

from app.cli.failure import ExitStatus
from app.terminal import counted, say

WARNING_FIELDS = "resembles", "warning", "warning_code"
SKIP_MESSAGES = {
    "person_erased": "This person was erased, renamed or merged since an earlier run.",
    "face_removed": "This face was deleted or moved since an earlier run.",
}
SKIP_ADVICE = (
    "To enrol the skipped photos again, or if this server was wiped or is a new one, "
    "pass --include-erased."
)


class PhotoOutcomes:
    """Holds each photo in one of four lists, as the object that --json prints for it."""

    def __init__(self) -> None:
        self.enrolled: list[dict[str, Any]] = []
        self.already_enrolled: list[dict[str, Any]] = []
        self.rejected: list[dict[str, Any]] = []
        self.skipped: list[dict[str, Any]] = []

    @property
    def accepted(self) -> list[dict[str, Any]]:
        return self.enrolled + self.already_enrolled

    def accept(
        self, name: str, label: str, face_id: str | None, *, new: bool, **warnings: str | None
    ) -> None:
        entry = {"photo": name, "label": label, "face_id": face_id}
        entry |= {field: warnings.get(field) for field in WARNING_FIELDS}
        (self.enrolled if new else self.already_enrolled).append(entry)

    def reject(self, name: str, label: str | None, code: str, message: str) -> None:
        self.rejected.append({"photo": name, "label": label, "code": code, "message": message})

    def skip(self, name: str, label: str, code: str) -> None:
        message = SKIP_MESSAGES[code]
        self.skipped.append({"photo": name, "label": label, "code": code, "message": message})

    def add(self, other: "PhotoOutcomes") -> int:
        """Add the photos of `other`, and return how many there are."""
        for name, photos in vars(other).items():
            vars(self)[name] += photos
        return sum(map(len, vars(other).values()))

    def without_photo(self, everyone: Iterable[str]) -> list[str]:
        return sorted(set(everyone) - {each["label"] for each in self.accepted + self.skipped})

    def as_json(self, everyone: Iterable[str], *, dry: bool) -> dict[str, Any]:
        return vars(self) | {"without_photo": self.without_photo(everyone), "dry_run": dry}

    def show(self, everyone: Iterable[str], *, dry: bool) -> None:
        """Print the outcomes, and who is left without a photo."""
        for each in self.enrolled:
            if each["resembles"]:
                say(f"Check {each['photo']}: it looks like {each['resembles']}.")
            elif each["warning"]:
                say(f"Check {each['photo']}: {each['warning']}")
        for each in self.rejected:
            say(f"Not enrolled: {each['photo']}: {each['message']}")
        for each in self.skipped:
            say(f"Skipped: {each['label']}, {each['photo']}: {each['message']}")
        if self.skipped:
            say(SKIP_ADVICE)
        for label in self.without_photo(everyone):
            say(f"No usable photo: {label}")
        people = counted(len({each["label"] for each in self.enrolled}), "person", "people")
        say(
            f"{'Would enrol' if dry else 'Enrolled'} {counted(len(self.enrolled), 'photo')} of "
            f"{people}. Already there: {len(self.already_enrolled):,}. "
            f"Not enrolled: {len(self.rejected):,}."
            + (f" Skipped: {len(self.skipped):,}." if self.skipped else "")
        )

    def exit_unless_complete(self, everyone: Iterable[str]) -> None:
        if self.rejected or self.skipped or self.without_photo(everyone):
            raise typer.Exit(ExitStatus.INCOMPLETE if self.accepted else ExitStatus.FAILED)
