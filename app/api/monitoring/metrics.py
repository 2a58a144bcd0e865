"""Keeps the Prometheus metrics. No label's value is a person's name or comes from a request."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CollectorRegistry, Counter, GaugeMetricFamily, Histogram, Metric

from app.api.pools import Pools
from app.api.uploads.budget import UploadBudget
from app.service.results import Enrolment
from app.service.service import Service
from storage.errors import StorageError

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)  # seconds


class Metrics:
    def __init__(self, service: Service, pools: Pools, upload_budget: UploadBudget) -> None:
        self._service, self._pools, self._upload_budget = service, pools, upload_budget
        self.open_streams = 0
        self._registry = registry = CollectorRegistry()

        # Each returns a function from the labels' values to their series, cached as it is slow.
        def counter(name: str, help: str, labels: list[str]) -> Callable[..., Counter]:
            return cache(Counter(name, help, labels, registry=registry).labels)

        def histogram(name: str, help: str, labels: list[str]) -> Callable[..., Histogram]:
            return cache(Histogram(name, help, labels, registry=registry, buckets=BUCKETS).labels)

        self._requests = counter("facecca_requests", "Requests", ["method", "route", "status"])
        self._faces = counter("facecca_faces", "Faces by outcome", ["task", "outcome"])
        self._visits = counter("facecca_visits", "Visits by outcome", ["outcome"])
        self._frames = counter("facecca_stream_frames", "Streams' frames by outcome", ["outcome"])
        self._latency = histogram("facecca_request_seconds", "Latency", ["route"])
        self._stages = histogram("facecca_stage_seconds", "Time by stage", ["stage"])
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_request(self, method: str, route: str, status: int) -> None:
        self._requests(method, route, status).inc()

    def observe(self, route: str, seconds: float, stages: Mapping[str, float]) -> None:
        """Note how long a request took, or one frame of a stream."""
        self._latency(route).observe(seconds)
        for stage, spent in stages.items():
            self._stages(stage).observe(spent)

    def count_frames(self, outcome: str, count: int = 1) -> None:
        self._frames(outcome).inc(count)

    def count_visits(self, reasons: Iterable[str | None]) -> None:
        for reason in reasons:
            self._visits(reason or "match").inc()

    def count_faces(self, task: str, outcomes: Iterable[str]) -> None:
        for outcome in outcomes:
            self._faces(task, outcome).inc()

    def count_enrolment(self, enrolment: Enrolment) -> None:
        stored = ["duplicate" if face.duplicate else "enrolled" for face in enrolment.enrolled]
        self.count_faces("enrol", stored + [rejected.code for rejected in enrolment.rejected])

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """Yield the gauges, which are read at the moment of a scrape."""
        people = GaugeMetricFamily("facecca_gallery_people", "People", labels=["gallery"])
        faces = GaugeMetricFamily("facecca_gallery_faces", "Stored faces", labels=["gallery"])
        with suppress(StorageError):  # the other metrics matter most when the database is away
            for gallery in self._service.galleries(wait=False):
                people.add_metric([gallery.name], gallery.people)
                faces.add_metric([gallery.name], gallery.faces)
        pending = GaugeMetricFamily(
            "facecca_pending", "Requests in work or queued", labels=["lane"]
        )
        for pool in self._pools.all:
            pending.add_metric([pool.name], pool.pending)
        buffered = self._upload_budget.capacity - self._upload_budget.free
        yield from (people, faces, pending)
        yield GaugeMetricFamily("facecca_buffered_bytes", "Uploads held in memory", buffered)
        yield GaugeMetricFamily("facecca_streams", "Open streams", self.open_streams)
