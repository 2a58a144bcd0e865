"""Names a photo's faces: the recogniser answers with ids, and users get labels and metadata."""

from collections.abc import Sequence

from app.service.results import Candidate, Identification, Identified, ModelSummary
from app.service.state.snapshot import Snapshot
from model.face import Face
from model.timing import stage


def identify(
    snapshot: Snapshot, model: ModelSummary, faces: Sequence[Face], top: int, *, conceal: bool
) -> Identification:
    people, rate = snapshot.directory.people, model.false_match_rate
    with stage("match"):
        threshold = snapshot.recogniser.threshold(rate)
        matches = snapshot.recogniser.identify(faces, top=top, rate=rate)
    identified = [
        Identified(
            box=face.box,
            label=people[match.person].label if match.person else None,
            score=match.score,
            reason=match.reason,
            candidates=[
                Candidate(people[person].label, score)
                for person, score in match.candidates
                if person == match.person or not conceal
            ],
            metadata=people[match.person].metadata if match.person else None,
            quality=face.quality.score,
            live=face.live,
        )
        for face, match in zip(faces, matches, strict=True)
    ]
    return Identification(identified, threshold, model)
