"""Prometheus metrics that cost nothing until a served process switches them on.

Label values must come from a bounded set: never a URL or a host.
"""

from typing import Any, ClassVar


class _Metric:
    enabled: ClassVar[bool] = False
    _declared: ClassVar[list["_Metric"]] = []

    def __init__(self, name: str, description: str, *labels: str) -> None:
        self._definition = (f"fyke_{name}", description, labels)
        self._metric: Any = None
        self._known: dict[tuple[str, ...], Any] = {}
        self._declared.append(self)
        if self.enabled:
            self._register()

    def _register(self) -> None:
        import prometheus_client

        self._metric = getattr(prometheus_client, type(self).__name__)(*self._definition)

    def _series(self, labels: tuple[str, ...]) -> Any:
        if labels not in self._known:
            self._known[labels] = self._metric.labels(*labels) if labels else self._metric
        return self._known[labels]

    def clear(self) -> None:
        """Drop every labelled series."""
        if self._metric:
            self._metric.clear()
            self._known.clear()


class Counter(_Metric):
    """A total that only grows."""

    def add(self, amount: float, *labels: str) -> None:
        if self._metric:
            self._series(labels).inc(amount)


class Gauge(_Metric):
    """A value that goes up and down."""

    def set(self, value: float, *labels: str) -> None:
        if self._metric:
            self._series(labels).set(value)


class Histogram(_Metric):
    """A distribution of durations."""

    def observe(self, seconds: float, *labels: str) -> None:
        if self._metric:
            self._series(labels).observe(seconds)


def enabled() -> bool:
    return _Metric.enabled


def enable() -> None:
    if not _Metric.enabled:
        _Metric.enabled = True
        for metric in _Metric._declared:
            metric._register()
