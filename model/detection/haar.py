"""Loads the Viola–Jones cascades that come with OpenCV, and makes them safe for threads."""

import threading
from pathlib import Path

import cv2


class HaarCascade(threading.local):
    """Each thread loads its own classifier, because a shared one silently gives wrong boxes."""

    def __init__(self, file_name: str) -> None:
        self._path = Path(cv2.__file__).parent / "data" / file_name
        self._loaded: cv2.CascadeClassifier | None = None

    @property
    def classifier(self) -> cv2.CascadeClassifier:
        if self._loaded is None:
            self._loaded = cv2.CascadeClassifier(str(self._path))
        return self._loaded

    def unload(self) -> None:
        """Drop this thread's classifier, which keeps buffers as large as any picture it saw."""
        self._loaded = None
