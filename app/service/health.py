"""Puts the health of a gallery's model into words."""

from app.service.results import Concern, ModelReport, ModelSummary, ViewReport
from app.service.state.confirmations import confirmed_in
from app.service.state.snapshot import Snapshot
from model.recognition.health import Health, check_health

MAX_LABELS = 50  # listed for one concern
BREACH_FACTOR = 3  # the estimate is rough, so it must be this many times the promised rate


def report(snapshot: Snapshot, summary: ModelSummary) -> ModelReport:
    recogniser, rate = snapshot.recogniser, summary.false_match_rate
    health = check_health(recogniser, rate, confirmed_in(snapshot.directory))
    concerns = _concerns(snapshot, health, rate)
    return ModelReport(
        **vars(summary),
        network=recogniser.engine.network,
        verdict="needs_attention" if concerns else "healthy" if health.checked else "empty",
        concerns=concerns,
        people_checked=health.checked,
        threshold=recogniser.threshold(rate),
        strictest_rate=recogniser.engine.strictest_rate,
        estimated_false_match_rate=health.false_match_rate,
        estimated_miss_rate=health.miss_rate,
        views=[
            ViewReport(
                view.name,
                recogniser.weights.get(view.name, 0),
                recogniser.projection(view).correlations.tolist(),
            )
            for view in recogniser.engine.views
        ],
    )


def _concerns(snapshot: Snapshot, health: Health, rate: float) -> list[Concern]:
    def labels(ids: list[str]) -> list[str]:
        return [snapshot.directory.people[id].label for id in dict.fromkeys(ids)][:MAX_LABELS]

    found = []
    mistaken = [id for pair in health.mistakes.duplicates for id in (pair.person, pair.other)]
    mistaken += [face.person for face in health.mistakes.mislabelled]
    if mistaken:
        message = (
            "Some photos seem to be under the wrong name, or someone seems to be enrolled twice. "
            "The audit lists them."
        )
        found.append(Concern("probable_mistakes", message, labels(mistaken)))
    if close := [id for pair in health.close_pairs for id in (pair.person, pair.other)]:
        message = (
            "These people are hard to tell apart, and may get each other's names or none. "
            "Add clear photos of each."
        )
        found.append(Concern("hard_to_tell_apart", message, labels(close)))
    if health.often_missed:
        message = (
            "These people will often be missed. Add clear, recent photos from the camera that "
            "will see them. Infants and small children stay hard."
        )
        found.append(Concern("often_missed", message, labels(health.often_missed)))
    if health.false_match_rate > BREACH_FACTOR * rate:
        message = (
            f"About {100 * health.false_match_rate:.2g}% of strangers who are like the enrolled "
            f"people may get a name, where the limit is {100 * rate:g}%. Put any mistakes right "
            "first, then ask for a lower false_match_rate."
        )
        found.append(Concern("strangers_named", message, []))
    return found
