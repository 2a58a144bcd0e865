"""Measures what 2DCCA itself adds to the plain cosine, in each view of `deep`."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.evaluation.tally import BestCandidate, Share, Tally, share
from benchmarks.contenders.contender import pooled, tally_of
from benchmarks.contenders.engine import EngineContender
from benchmarks.cores import on_every_core
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections import hard
from benchmarks.sections.bench import Bench
from benchmarks.trial import Trial
from model.arrays import Array, unit
from model.calibration.view import View
from model.recognition.recogniser import Recogniser

COLUMNS = ("Network", "with 2DCCA", "Texture", "with 2DCCA", "`deep`")
PERCENTS_NAMED = 1, 10
FOLDS = 4


def table_rows(bench: Bench) -> Iterator[tuple[str, list[Trial], list[Trial]]]:
    """Yield each row's name, its trials for the error, and its trials that have strangers."""
    for k in (5, 1):
        trials = [Trial.of(bench.faces("lfw"), k)]
        yield f"`lfw`, k={k}", trials, trials
    for name in ("orl", "yaleb"):
        for k in (5, 2):
            everyone = [Trial.of(bench.faces(name), k, cropped=True)]
            yield f"`{name}` cropped, k={k}", everyone, folds(bench.faces(name), k, cropped=True)
    yield "`families`, k=3", hard.families(bench), hard.one_relative_left_out(bench)
    yield "`lfw`, k=5, masked probes", (masks := hard.masks(bench)), masks
    yield "`profiles`, k=5", hard.profiles(bench), folds(bench.faces("profiles"), 5, cropped=False)


def folds(faces: FaceSet, k: int, *, cropped: bool) -> list[Trial]:
    """Leave out each quarter of the people in turn, and take their probes as strangers."""
    trials = []
    for fold in range(FOLDS):
        absent = list(faces.known)[fold::FOLDS]
        known = {name: paths for name, paths in faces.known.items() if name not in absent}
        strangers = [path for name in absent for path in faces.known[name][k:]]
        trials.append(Trial.of(FaceSet(known, strangers), k, cropped=cropped))
    return trials


def cosines(model: Recogniser, view: View, asked: Array) -> list[Array]:
    """Return (asked, people) cosines to the nearest template: plain, then after 2DCCA alone.

    Texture is never negative, so its plain cosine is taken about the gallery's mean.
    """
    own = [view.templates(person.views[view.name]) for person in model.people.values()]
    templates, starts = np.concatenate(own), np.cumsum([0, *map(len, own[:-1])])
    centre = templates.mean(axis=0) if view.name == "texture" else 0
    plain = [unit((each - centre).reshape(len(each), -1)) for each in (asked, templates)]
    learned = [model.projection(view).features(each).identity for each in (asked, templates)]
    return [np.maximum.reduceat(a @ b.T, starts, axis=1) for a, b in (plain, learned)]


def compared(deep: EngineContender, trials: Sequence[Trial]) -> tuple[list[Tally], float]:
    """Return a pooled tally for each of `COLUMNS`, and texture's mean weight."""

    def one(trial: Trial) -> tuple[list[Tally], float]:
        model, tallies = deep.train(trial), []
        ids = [person.id for person in model.people.values()]
        found = {photo: face for photo in trial.asked if (face := deep.probes[photo])}
        for view in deep.engine.views:
            asked = np.array([face.views[view.name] for face in found.values()], np.float32)
            for scores in cosines(model, view, asked):
                best = (BestCandidate(ids[each.argmax()], float(each.max())) for each in scores)
                answers = dict(zip(found, best, strict=True))
                ordered = [answers.get(photo, BestCandidate()) for photo in trial.asked]
                tallies.append(tally_of(trial, ordered))
        return [*tallies, deep.answers(model, trial)], model.weights.get("texture", 0)

    deep.load(trials)
    tallies, weights = zip(*on_every_core(one, trials), strict=True)
    return [pooled(column) for column in zip(*tallies, strict=True)], float(np.mean(weights))


def missed_at(tally: Tally, percent: int) -> Share | None:
    """Count the known people missed at the threshold that names this share of the strangers."""
    threshold = tally.stranger_scores()[len(tally.strangers) * percent // 100]
    return share([score <= threshold for score in tally.own_scores()])


def show(bench: Bench) -> None:
    deep, with_strangers = bench.engine(), {}
    heading("Error", *COLUMNS, "Texture's weight")
    for work, closed_set, open_set in table_rows(bench):
        tallies, weight = compared(deep, closed_set)
        row(work, *(tally.error for tally in tallies), f"{weight:.2g}")
        with_strangers[work] = tallies if open_set is closed_set else compared(deep, open_set)[0]
    for percent in PERCENTS_NAMED:
        heading(f"Missed at {percent}%", *COLUMNS, "Strangers")
        for work, tallies in with_strangers.items():
            missed = (missed_at(tally, percent) for tally in tallies)
            row(work, *missed, f"{len(tallies[0].strangers):,}")
