"""A run's connections to one host, and the requests that wait for them at a fetcher."""

from collections import defaultdict
from dataclasses import dataclass

from fyke_coordinator.crawl.fetchers import FetcherConnection


@dataclass(slots=True, eq=False)
class Pipeline:
    """One connection to a host. It has one request, or for a steady host two in turn."""

    fetcher: FetcherConnection
    # Its name at the fetcher: `Task.line`. 0: it takes no second request.
    number: int
    requests: int = 1


class HostPipelines:
    """Counts a run's connections to one host, and finds one with room for a second request."""

    def __init__(self) -> None:
        self.in_use = 0
        # The requests that wait behind another.
        self.followers = 0
        # For each fetcher, the pipelines with room for one more, oldest first.
        self._open: defaultdict[FetcherConnection, dict[Pipeline, None]] = defaultdict(dict)

    def start(self, fetcher: FetcherConnection, number: int) -> Pipeline:
        pipeline = Pipeline(fetcher, number)
        self.in_use += 1
        if number:
            self._open[fetcher][pipeline] = None
        return pipeline

    def follow(self, fetcher: FetcherConnection) -> Pipeline | None:
        """Put a second request in one of this fetcher's pipelines, if any has room."""
        candidates = self._open[fetcher]
        if not candidates:
            return None
        pipeline = next(iter(candidates))
        del candidates[pipeline]
        pipeline.requests += 1
        self.followers += 1
        return pipeline

    def leave(self, pipeline: Pipeline, *, answered: bool) -> bool:
        """Note that a request has come back, and say whether that frees the connection."""
        pipeline.requests -= 1
        if pipeline.requests:
            self.followers -= 1
            if answered:
                self._open[pipeline.fetcher][pipeline] = None
            return False
        self.in_use -= 1
        if pipeline.number:
            self._open[pipeline.fetcher].pop(pipeline, None)
        return True
