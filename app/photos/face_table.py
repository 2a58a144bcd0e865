"""Writes who is in each photo as CSV, with a row for each face."""

import csv
import io
from pathlib import Path
from typing import IO, Any

from app.photos.csv_cells import as_text

EDGES = ("x_min", "y_min", "x_max", "y_max")
HEADINGS = ("path", "label", "face", "score", "reason", *EDGES)


class FaceTable:
    """Writes each photo's rows at once, so the file is whole however the program ends.

    An earlier file stays until there is something to replace it with.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: IO[bytes] | None = None

    def add(self, photo: Path, faces: dict[int | None, dict[str, Any]], why_none: str) -> None:
        """`faces` are those of /identify, by their index. A photo with none gets a row too."""
        rows = [
            {
                "label": as_text(face["label"] or ""),
                "face": index,
                "score": f"{face['score']:.4f}",
                "reason": face["reason"],
                **{edge: face["box"][edge] for edge in EDGES},
            }
            for index, face in faces.items()
        ]
        path = {"path": as_text(str(photo))}
        writer = csv.DictWriter(text := io.StringIO(), HEADINGS)
        writer.writerows(path | row for row in rows or [{"reason": why_none}])
        self._write(text.getvalue())

    def finish(self) -> None:
        """Write the heading, if no row has."""
        self._write("")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, text: str) -> None:
        if not self._file:
            self._file = self._path.open("wb")
            # Excel knows UTF-8 by the byte order mark.
            text = f"\ufeff{','.join(HEADINGS)}\r\n{text}"
        self._file.write(text.encode(errors="backslashreplace"))
        self._file.flush()
