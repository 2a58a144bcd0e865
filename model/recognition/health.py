"""Judges how well a gallery will work, by treating its own photos as if they were new."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from model.calibration.thresholds import Spread, fisher
from model.recognition import audit, cross_validation
from model.recognition.match_finder import MatchFinder
from model.recognition.person import Person
from model.recognition.recogniser import Recogniser
from model.recognition.scoring import Scorer, ScoringRule, to_likeness

MAX_CHECKED_PEOPLE = 500  # a larger gallery is judged by a sample, to keep the answer quick
CLOSE_RATE_FACTOR = 10  # two people are close if they would match at this many times the rate
MAX_OFFSET = 1.5  # in standard deviations; a person whose scores are lowered more is often missed


@dataclass(frozen=True)
class Health:
    """What was found among the people who were checked. Its lists hold ids."""

    checked: int
    false_match_rate: float
    """The share of strangers who would be named if they were like the enrolled people."""
    miss_rate: float | None
    """The share of photos that their person's other photos miss, if anyone has two."""
    mistakes: audit.Suspects
    close_pairs: list[audit.SuspectPair]
    """People who are hard to tell apart, but not so alike as to seem one person."""
    often_missed: list[str]


def check_health(
    recogniser: Recogniser, rate: float, confirmed: audit.Confirmed = audit.NOTHING_CONFIRMED
) -> Health:
    people = recogniser.people.sample(MAX_CHECKED_PEOPLE)
    if not people:
        return Health(0, 0, None, audit.Suspects([], []), [], [])
    rule, threshold = recogniser.rule, recogniser.threshold(rate)
    scorer = Scorer(rule, people)
    looser = rule.threshold(CLOSE_RATE_FACTOR * recogniser.engine.default_rate, rule.people)
    finder = MatchFinder(scorer)
    pairs = confirmed.doubted(audit.alike_pairs(finder, looser))
    duplicates = [pair for pair in pairs if pair.score >= recogniser.threshold()]
    faces = audit.suspect_faces(finder, recogniser.threshold())
    mistakes = audit.Suspects(faces, duplicates).without(confirmed)
    missed = {id: scores < threshold for id, scores in scorer.own_scores.items()}
    often = {id for id, photos in missed.items() if photos.mean() > 0.5}
    not_strangers = {*confirmed.different, *_pairs_sharing_a_person(mistakes, rule)}
    estimate = _false_match_rate(scorer, threshold, confirmed.faces, not_strangers)
    return Health(
        checked=len(people),
        false_match_rate=rate if estimate is None else estimate,
        miss_rate=float(np.concatenate(list(missed.values())).mean()) if missed else None,
        mistakes=mistakes,
        close_pairs=pairs[len(duplicates) :],
        often_missed=sorted(often | hard_to_recognise(recogniser, people)),
    )


def hard_to_recognise(recogniser: Recogniser, people: Iterable[Person]) -> set[str]:
    """The ids of those whose kind of face the engine can hardly tell apart, such as infants."""
    view = recogniser.engine.views[0]
    limit = MAX_OFFSET * view.tail.deviation
    return {
        person.id
        for person in people
        if view.offsets(view.templates(person.views[view.name])).min() > limit
    }


def _pairs_sharing_a_person(mistakes: audit.Suspects, rule: ScoringRule) -> set[frozenset[str]]:
    """The pairs of ids whose match is too high for any two people.

    A lower match is not taken for a mistake, since it may be the very false match to be counted.
    """
    certain = rule.pair_threshold(cross_validation.SAME_PERSON_RATE)
    matches = [(each.person, each.other, each.score) for each in mistakes.duplicates] + [
        (each.person, each.resembles, each.resembles_score)
        for each in mistakes.mislabelled
        if each.resembles and each.resembles_score
    ]
    return {frozenset((one, other)) for one, other, score in matches if score >= certain}


def _false_match_rate(
    scorer: Scorer,
    threshold: float,
    skipped_faces: Set[tuple[str, int]],
    skipped_pairs: Set[frozenset[str]],
) -> float | None:
    """Let each photo play a stranger, by leaving its own person out. None if no photo can.

    Few photos cannot show a small rate, so the spread of their scores is extrapolated too, and the
    higher of the two figures counts. It is not capped at the rate that was promised.
    """
    photos = [
        (column, row)
        for column, person in enumerate(scorer.people)
        for row in np.argsort(person.sample_keys)[: cross_validation.MAX_PHOTOS]
        if (person.id, row) not in skipped_faces
    ]
    if not photos:
        return None
    blocks = []
    for block in audit.in_blocks(photos):
        faces = [scorer.people[column].face(row) for column, row in block]
        blocks.append(scorer.scores(faces, without=[column for column, _ in block]))
    owners, scores = np.array([column for column, _ in photos]), np.concatenate(blocks)
    columns = {person.id: column for column, person in enumerate(scorer.people)}
    for pair in skipped_pairs:
        if pair <= columns.keys():
            for one, other in permutations(pair):
                scores[owners == columns[one], columns[other]] = 0
    if not scores.any():
        return None
    observed = float((scores.max(axis=1) >= threshold).mean())
    # Matches are counted above. In the spread, one wrong label would make all strangers pass.
    if len(unmatched := scores[(scores > 0) & (scores < threshold)]) < 2:
        return observed
    tail = scorer.rule.views[0].view.tail
    each_pair = tail.rate(float(to_likeness(threshold)), Spread.of(fisher(to_likeness(unmatched))))
    return min(max(observed, each_pair * scorer.rule.people), 1)
