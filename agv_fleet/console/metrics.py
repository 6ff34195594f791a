"""Metrics for Prometheus."""

from collections import Counter
from collections.abc import Iterator

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agv_fleet.console.live import Live
from agv_fleet.console.source import Source
from agv_fleet.console.views.robots import MODES, STATES

SERVICE_BUCKETS = (15, 30, 60, 120, 240, 480, 900, 1800, 3600)


class Metrics(Collector):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._registry = registry = prometheus_client.CollectorRegistry()
        self._requests = prometheus_client.Histogram(
            "agv_request_seconds", "Time to answer a request", ["operation", "status"], registry=registry
        )
        source.statistics.on_delivery = prometheus_client.Histogram(
            "agv_service_seconds", "Time from given to delivered", buckets=SERVICE_BUCKETS, registry=registry
        ).observe
        registry.register(self)

    def note_request(self, operation: str, status: int, seconds: float) -> None:
        self._requests.labels(operation, status).observe(seconds)

    def text(self) -> bytes:
        return prometheus_client.generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        scene = self._source.scene()
        robots = scene["robots"]
        yield _gauge("agv_orders", "Orders in each state", "state", scene["orders"])
        for label, values in (("state", STATES), ("mode", MODES.values())):
            counts = dict.fromkeys(values, 0) | Counter(robot[label] for robot in robots)
            yield _gauge(f"agv_robots_by_{label}", f"Robots in each {label}", label, counts)
        yield _gauge(
            "agv_robot_age_seconds", "Time since it was heard", "robot", {it["name"]: it["age"] for it in robots}
        )
        charges = {robot["name"]: robot["charge"] / 100 for robot in robots if robot["charge"] is not None}
        yield _gauge("agv_robot_charge_ratio", "Charge of its battery", "robot", charges)
        yield GaugeMetricFamily("agv_closed_lanes", "Lanes that operators have closed", len(scene["closed"]))
        yield GaugeMetricFamily("agv_alarm", "Whether the fire alarm is raised", scene["alarm"])
        if isinstance(live := self._source, Live):
            severities = {"critical": 0, "warning": 0} | Counter(alert["severity"] for alert in live.alerts.values())
            yield _gauge("agv_alerts", "Alerts of each severity", "severity", severities)
            dropped = CounterMetricFamily("agv_frames_dropped", "Frames that this peer has dropped", labels=["reason"])
            for reason, count in live.peer.mesh.dropped.items():
                dropped.add_metric([str(reason)], count)
            yield dropped


def _gauge(name: str, description: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
