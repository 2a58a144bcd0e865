"""Runs face_recognition with its defaults, as a worker for the other benchmarks.

It runs in the peer's own environment. For each path on standard input it prints one line of JSON:
the milliseconds taken, and the embedding of the face nearest the centre, or null.
"""

import json
import sys
import time

import face_recognition
import numpy as np


def main() -> None:
    for line in sys.stdin:
        started = time.perf_counter()
        image = face_recognition.load_image_file(line.rstrip("\n"))
        boxes = face_recognition.face_locations(image)
        embedding = None
        if boxes:
            centres = np.array(boxes).reshape(-1, 2, 2).mean(axis=1)
            nearest = np.linalg.norm(centres - np.divide(image.shape[:2], 2), axis=1).argmin()
            embedding = face_recognition.face_encodings(image, [boxes[nearest]])[0].tolist()
        print(json.dumps([(time.perf_counter() - started) * 1000, embedding]), flush=True)


if __name__ == "__main__":
    main()
