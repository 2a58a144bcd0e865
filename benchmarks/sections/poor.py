"""Measures identification and `/verify` when all the photos are spoiled alike."""

from app.evaluation.tally import share
from benchmarks import spoil
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import RATES, Bench
from benchmarks.sections.verify import pairs_of
from benchmarks.trial import Trial

PEOPLE = 60
STRANGERS = 300
K = 5


def show(bench: Bench) -> None:
    deep, lfw = bench.engine(), bench.faces("lfw").first(PEOPLE)
    strangers = lfw.strangers[:STRANGERS]
    # Each kind has its own photos to analyse, so one probe a person saves minutes.
    few = FaceSet({name: paths[: K + 1] for name, paths in lfw.known.items()}, strangers)
    verified: list[tuple[object, ...]] = []
    heading(f"{PEOPLE} of `lfw`, k={K}, spoiled alike", "Refused", *RATES)
    for kind in spoil.KNOWN_KINDS | spoil.UNSEEN_KINDS:
        name = kind + " (not fitted)" * (kind in spoil.UNSEEN_KINDS)
        trial = Trial.of(few, K, enrolments=kind, probes=kind)
        row(name, deep.refused([photo for _, photo in trial.enrolled]), *bench.rates([trial]))
        pairs = pairs_of(trial.strangers)
        matched = (share(each.matched(pairs)) for each in bench.contenders())
        verified.append((name, deep.not_found(trial.strangers), *matched))
        deep.enrolments.forget(kind)
        deep.probes.forget(kind)

    trial = Trial.of(FaceSet(lfw.known, strangers), K, probes="30 px")
    refused = deep.refused([photo for _, photo in trial.enrolled])
    row("clean enrolments, probes with 30 px faces", refused, *bench.rates([trial]))

    heading("`/verify`, pairs of strangers spoiled alike", "No face", "Matched", "OpenCV")
    for cells in verified:
        row(*cells)
