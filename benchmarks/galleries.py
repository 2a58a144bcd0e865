"""Accuracy over many galleries, in process: small ones, look-alikes, ablation and the audit.

python -m benchmarks.galleries DATA
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import typer

from app.evaluation.tally import BestCandidate, Tally, share
from app.settings import Settings
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from model.analysis import Analyser
from model.arrays import Array, unit
from model.engines import load_engine
from model.face import Face
from model.options import DetectOptions, EngineName
from model.recognition.audit import audit
from model.recognition.person import Person, stack
from model.recognition.recogniser import Recogniser
from model.views.templates import Templates

DRAWS = 40
PLANTED = 20


class Bench:
    """One engine, which looks at each photo only once."""

    def __init__(self, name: EngineName, cropped: bool = False) -> None:
        self.engine = load_engine(name, models=Settings().models)
        analyser, options = Analyser(self.engine), DetectOptions(detect=not cropped, face="center")

        def face(path: Path) -> Face | None:
            return next(iter(analyser.analyse(path.read_bytes(), options, to_enrol=True)), None)

        self.face = cache(face)

    def train(self, people: Mapping[str, Sequence[Path]]) -> Recogniser:
        views = {
            name: stack(
                [f.views for path in paths if (f := self.face(path)) and not f.quality.flaw]
            )
            for name, paths in people.items()
        }
        return Recogniser(self.engine, [Person(name, each) for name, each in views.items() if each])

    def tally(self, galleries: Sequence[FaceSet], k: int) -> Tally:
        tally = Tally()
        for faces in galleries:
            model = self.train({name: paths[:k] for name, paths in faces.known.items()})
            tally.known += [(label, self._answer(model, path)) for label, path in faces.split(k)[1]]
            tally.strangers += [self._answer(model, path) for path in faces.strangers]
        return tally

    def views(self, name: str, paths: Sequence[Path]) -> Array:
        return np.array([face.views[name] for path in paths if (face := self.face(path))], "f")

    def _answer(self, model: Recogniser, path: Path) -> BestCandidate:
        face = self.face(path)
        return BestCandidate.of(model.identify([face], top=1)[0] if face else None)


def drawn(faces: FaceSet, size: int) -> list[FaceSet]:
    random = np.random.default_rng(size)
    draws = (random.choice(list(faces.known), size, replace=False) for _ in range(DRAWS))
    return [FaceSet({str(n): faces.known[n] for n in names}, faces.strangers) for names in draws]


def look_alikes(bench: Bench, faces: FaceSet) -> Iterator[FaceSet]:
    """A person and the four nearest, against the 100 strangers nearest to their mean."""
    names, strangers = list(faces.known), [path for path in faces.strangers if bench.face(path)]
    own = (unit(bench.views("embedding", paths[:5])[..., 0]) for paths in faces.known.values())
    means = unit(np.array([each.mean(axis=0) for each in own]))
    others = unit(bench.views("embedding", strangers)[..., 0])
    for centre in np.random.default_rng(0).permutation(len(names))[:DRAWS]:
        five = np.argsort(-means @ means[centre])[:5]
        nearest = np.argsort(-others @ means[five].mean(axis=0))[:100]
        yield FaceSet(
            {names[i]: faces.known[names[i]] for i in five}, [strangers[i] for i in nearest]
        )


def small_galleries(bench: Bench, work: str, faces: FaceSet, sizes: Sequence[int]) -> None:
    pooled, name = Tally(), f"`{bench.engine.name}`"
    for size in sizes:
        tally = bench.tally(drawn(faces, size), 5)
        row(name, f"{work}, galleries of {size}", tally.named, tally.missed)
        pooled = Tally(pooled.known + tally.known, pooled.strangers + tally.strangers)
    row(name, f"{work}, those pooled", pooled.named, pooled.missed)


def ablation(bench: Bench, faces: FaceSet, k: int) -> Iterator[object]:
    """The error of each view without 2DCCA and with it, then of the engine."""
    enrolled = {name: paths[:k] for name, paths in faces.known.items()}
    probes = [(label, path) for label, path in faces.split(k)[1] if bench.face(path)]
    lost = [True] * (len(faces.split(k)[1]) - len(probes))
    model = bench.train(enrolled)
    people = list(model.people.values())
    for view in bench.engine.views:
        asked = bench.views(view.name, [path for _, path in probes])
        stacks = [person.views[view.name] for person in people]
        means = np.array([each.mean(axis=0) for each in stacks])
        centre = means.mean(axis=0) if view.name == "texture" else 0
        plain = [unit((each - centre).reshape(len(each), -1)) for each in (asked, means)]
        projection = model.projection(view)
        learned = Templates(view, projection, stacks).likeness(projection.features(asked))
        for scores in (plain[0] @ plain[1].T, learned):
            best = zip(scores.argmax(axis=1), probes, strict=True)
            yield share([people[index].id != label for index, (label, _) in best] + lost)
    yield bench.tally([FaceSet(faces.known, [])], k).error
    yield f"{model.weights.get('texture', 0):g}"


def planted(bench: Bench, faces: FaceSet) -> None:
    """Give people a photo of another person or of a stranger, and split people in two."""
    people = {name: paths[:5] for name, paths in faces.known.items()}
    names = np.random.default_rng(0).permutation(list(people)).tolist()
    hosts, donors, split = (
        names[start : start + size] for start, size in ((0, 40), (40, 20), (60, 20))
    )
    intruders = [faces.known[name][5] for name in donors] + faces.strangers[:PLANTED]
    for host, intruder in zip(hosts, intruders, strict=True):
        people[host] = [*people[host], intruder]
    for name in split:
        people[name], people[f"{name}~"] = people[name][:3], people[name][3:]
    model = bench.train(people)
    found = audit(model)
    photos = {(each.person, each.face) for each in found.mislabelled}
    wanted = [(host, len(model.people[host]) - 1) for host in hosts]
    pairs = {(each.person, each.other) for each in found.duplicates}
    twice = [(name, f"{name}~") for name in split]
    heading("Planted in `lfw`", "Found", "Other findings")
    row(
        "photos under a wrong label",
        share([w in photos for w in wanted]),
        len(photos - set(wanted)),
    )
    row("people enrolled twice", share([pair in pairs for pair in twice]), len(pairs - set(twice)))


def main(data: Path) -> None:
    """DATA holds orl, yaleb and lfw."""
    lfw, orl, yaleb = (FaceSet.read(data / name) for name in ("lfw", "orl", "yaleb"))
    deep, deep_cropped = Bench("deep"), Bench("deep", cropped=True)

    heading("Engine", "Work, k=5", "Strangers named", "Known missed")
    small_galleries(Bench("classic"), "orl", orl.first(30), (1, 2, 5))
    small_galleries(deep, "lfw", lfw, (1, 2, 5, 20))
    tally = deep.tally(list(look_alikes(deep, lfw)), 5)
    row("`deep`", "lfw, look-alikes", tally.named, tally.missed)

    heading(
        "Engine", "yaleb cropped, 28 people and 10 strangers", "Strangers named", "Known missed"
    )
    for bench in (deep_cropped, Bench("classic", cropped=True), Bench("paper", cropped=True)):
        for k in (5, 1):
            tally = bench.tally([yaleb.first(28)], k)
            row(f"`{bench.engine.name}`", f"k={k}", tally.named, tally.missed)

    heading("Error", "Network", "with 2DCCA", "Texture", "with 2DCCA", "`deep`", "Texture's weight")
    for name, faces, bench, ks in (
        ("lfw", lfw, deep, (5, 1)),
        ("orl cropped", orl, deep_cropped, (5, 2)),
        ("yaleb cropped", yaleb, deep_cropped, (5, 2)),
    ):
        for k in ks:
            row(f"{name}, k={k}", *ablation(bench, faces, k))
    planted(deep, lfw)


if __name__ == "__main__":
    typer.run(main)
