"""Measures how many mistakes the audit finds, when they are planted in a sound gallery."""

import numpy as np

from app.evaluation.tally import share
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import Bench
from benchmarks.trial import Photo, Trial
from model.recognition.audit import audit

PLANTED = 20


def show(bench: Bench) -> None:
    """Give people a photo of another person or of a stranger, and split people in two."""
    deep, lfw = bench.engine(), bench.faces("lfw")
    people = {name: paths[:5] for name, paths in lfw.known.items()}
    names = np.random.default_rng(0).permutation(list(people)).tolist()
    hosts, donors, split = (
        names[start * PLANTED : end * PLANTED] for start, end in ((0, 2), (2, 3), (3, 4))
    )
    intruders = [lfw.known[name][5] for name in donors] + lfw.strangers[:PLANTED]
    for host, intruder in zip(hosts, intruders, strict=True):
        people[host] = [*people[host], intruder]
    for name in split:
        people[name], people[f"{name}~"] = people[name][:3], people[name][3:]
    trial = Trial.of(FaceSet(people, []), 6)
    deep.load([trial])
    found = audit(model := deep.train(trial))

    # An intruder that enrolment refuses is not in the gallery to be found.
    faces = deep.enrolments.load(map(Photo, intruders))
    taken = (h for h, face in zip(hosts, faces, strict=True) if face and not face.quality.flaw)
    wanted = [(host, len(model.people[host]) - 1) for host in taken]
    photos = {(each.person, each.face) for each in found.mislabelled}
    twice = [(name, f"{name}~") for name in split]
    pairs = {(each.person, each.other) for each in found.duplicates}
    heading("Planted in `lfw`", "Found", "Other findings")
    row("photos under a wrong label", share([w in photos for w in wanted]), len(photos - {*wanted}))
    row("people enrolled twice", share([pair in pairs for pair in twice]), len(pairs - {*twice}))
