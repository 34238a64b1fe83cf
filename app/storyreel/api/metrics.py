"""What /metrics shows. The queue's figures come from the database, so every node gives the same."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storyreel.library import Library
from storyreel.store.records import Status
from storyreel_models.story import Kind

# An upload holds its request until the story is told.
BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600)


class Metrics(Collector):
    def __init__(self, library: Library) -> None:
        self._library = library
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "storyreel_request_seconds",
            "Time until this node began its answer.",
            ["call", "status"],
            buckets=BUCKETS_S,
            registry=self.registry,
        )

    def collect(self) -> Iterator[Metric]:
        counts = self._library.stories.status_counts()
        stories = GaugeMetricFamily("storyreel_stories", "Stored stories.", labels=["kind", "status"])
        waits = GaugeMetricFamily(
            "storyreel_oldest_unfinished_seconds", "Longest wait of an unfinished story.", labels=["kind"]
        )
        for kind in Kind:
            for status in Status:
                stories.add_metric([kind, status], counts.get((kind, status), 0))
            oldest = self._library.stories.oldest_unfinished(kind)
            waits.add_metric([kind], (datetime.now(UTC) - oldest).total_seconds() if oldest else 0)
        yield stories
        yield waits
        workers = self._library.roster.count_workers()
        yield GaugeMetricFamily("storyreel_workers", "Nodes that work the queue.", workers)


class RequestTimer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        def observe(status: int) -> None:
            # The route's name and never the path, of which a client can make up any number.
            call = getattr(scope.get("route"), "name", "none")
            self._metrics.requests.labels(call, status).observe(time.perf_counter() - started)

        async def observing(message: Message) -> None:
            if message["type"] == "http.response.start":
                observe(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, observing)
        except Exception:
            observe(500)  # The answer to a fault is sent from outside every middleware.
            raise
