"""Collects what became of each photo of an enrolment, and reports it."""

from collections.abc import Iterable
from typing import Any

import typer

from app.cli.failure import ExitStatus
from app.terminal import counted, say, say_json

WARNING_FIELDS = "resembles", "warning", "warning_code"


class PhotoOutcomes:
    """Holds each photo in one of three lists, as the object that --json prints for it."""

    def __init__(self) -> None:
        self.enrolled: list[dict[str, Any]] = []
        self.already_enrolled: list[dict[str, Any]] = []
        self.rejected: list[dict[str, Any]] = []

    def accept(
        self, name: str, label: str, face_id: str | None, *, new: bool, **warnings: str | None
    ) -> None:
        entry = {"photo": name, "label": label, "face_id": face_id}
        entry |= {field: warnings.get(field) for field in WARNING_FIELDS}
        (self.enrolled if new else self.already_enrolled).append(entry)

    def reject(self, name: str, label: str | None, code: str, message: str) -> None:
        self.rejected.append({"photo": name, "label": label, "code": code, "message": message})

    def add(self, other: "PhotoOutcomes") -> int:
        """Take over another's photos, and return how many they are."""
        for name, photos in vars(other).items():
            vars(self)[name] += photos
        return sum(map(len, vars(other).values()))

    def report(self, everyone: Iterable[str], as_json: bool, *, dry: bool = False) -> None:
        """Print the outcomes and who is left without a photo. Exit unless all went well."""
        served = {each["label"] for each in self.enrolled + self.already_enrolled}
        left_out = sorted(set(everyone) - served)
        if as_json:
            say_json(vars(self) | {"without_photo": left_out, "dry_run": dry})
        else:
            for each in self.enrolled:
                if each["resembles"]:
                    say(f"Check {each['photo']}: it looks like {each['resembles']}.")
                elif each["warning"]:
                    say(f"Check {each['photo']}: {each['warning']}")
            for each in self.rejected:
                say(f"Not enrolled: {each['photo']}: {each['message']}")
            for label in left_out:
                say(f"No usable photo: {label}")
            people = counted(len({each["label"] for each in self.enrolled}), "person", "people")
            say(
                f"{'Would enrol' if dry else 'Enrolled'} {counted(len(self.enrolled), 'photo')} of "
                f"{people}. Already there: {len(self.already_enrolled):,}. "
                f"Not enrolled: {len(self.rejected):,}."
            )
        if self.rejected or left_out:
            raise typer.Exit(ExitStatus.INCOMPLETE if served else ExitStatus.FAILED)
