"""The metrics in Prometheus's text format. Imported at the first scrape."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from inkdigit_engine.work.runners import Worker
from inkdigit_server.admission import Room
from inkdigit_server.models.served import Models
from inkdigit_server.monitoring.metrics import Histogram, Tally


@dataclass
class Exposition(Collector):
    tally: Tally
    room: Room
    models: Models
    workers: Sequence[Worker]

    def render(self) -> tuple[bytes, str]:
        return generate_latest(self), CONTENT_TYPE_PLAIN_0_0_4

    def collect(self) -> Iterable[Metric]:
        with self.tally.lock:
            tallied = list(_tallied(self.tally))
        return [*tallied, *self._state(), *ProcessCollector(registry=None).collect()]

    def _state(self) -> Iterator[Metric]:
        for name, text, value in [
            ("queue_requests", "Requests accepted and not yet answered.", self.room.requests),
            ("queue_bytes", "The size of those requests.", self.room.bytes),
            ("upload_bytes", "HTTP bodies that arrive in pieces.", self.room.upload_bytes),
            ("workers", "Worker processes.", len(self.workers)),
        ]:
            yield GaugeMetricFamily(f"inkdigit_{name}", text, value)
        restarts = sum(worker.starts - 1 for worker in self.workers)
        yield CounterMetricFamily("inkdigit_worker_restarts", "Workers replaced.", restarts)
        refusals = self.models.stock.refusals
        yield CounterMetricFamily("inkdigit_model_refusals", "Model files refused.", refusals)
        served = GaugeMetricFamily(
            "inkdigit_model_info", "The models being served.", labels=["model", "version"]
        )
        for info in self.models.listing.models:
            served.add_metric([info.name, info.version], 1)
        yield served


def _tallied(tally: Tally) -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "inkdigit_requests",
        "Requests. Each message of a stream is one.",
        labels=["face", "outcome"],
    )
    for labels, count in tally.requests.items():
        requests.add_metric(labels, count)
    yield requests
    images = CounterMetricFamily(
        "inkdigit_images", "Images answered.", labels=["model", "question", "status"]
    )
    for labels, counts in tally.images.items():
        for status, count in counts.items():
            images.add_metric([*labels, status.value], count)
    yield images
    yield _histograms(
        "inkdigit_request_duration_seconds",
        "From accepting a request to having its answer.",
        ["face", "question"],
        tally.seconds.items(),
    )
    yield _histograms("inkdigit_batch_images", "Images in a batch.", [], [((), tally.batches)])
    yield CounterMetricFamily(
        "inkdigit_worker_busy_seconds", "Time that workers spent on batches.", tally.busy_seconds
    )


def _histograms(
    name: str, text: str, labels: list[str], series: Iterable[tuple[Sequence[str], Histogram]]
) -> Metric:
    family = HistogramMetricFamily(name, text, labels=labels)
    for values, histogram in series:
        bounds = [*map(floatToGoString, histogram.bounds), "+Inf"]
        buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
        family.add_metric(values, buckets, histogram.total)
    return family
