"""A lane's connections to its host, and the requests that wait in them at a fetcher."""

from collections import defaultdict
from dataclasses import dataclass

from fyke_coordinator.crawl.fetchers import Connection


@dataclass(slots=True, eq=False)
class Line:
    """One of a host's connections. It has one request, or for a steady host two in turn."""

    connection: Connection
    # Its name at the fetcher. 0: it takes no second request.
    number: int
    flights: int = 1


class Lines:
    def __init__(self) -> None:
        self.in_use = 0
        self.followers = 0
        # For each fetcher, the lines with room for one more, oldest first.
        self._open: defaultdict[Connection, dict[Line, None]] = defaultdict(dict)

    def start(self, connection: Connection, number: int) -> Line:
        line = Line(connection, number)
        self.in_use += 1
        if number:
            self._open[connection][line] = None
        return line

    def follow(self, connection: Connection) -> Line | None:
        """Put a second request in one of this fetcher's lines, if any has room."""
        candidates = self._open[connection]
        if not candidates:
            return None
        line = next(iter(candidates))
        del candidates[line]
        line.flights += 1
        self.followers += 1
        return line

    def leave(self, line: Line, *, answered: bool) -> bool:
        """One of the line's requests has come back. Says whether that frees the connection."""
        line.flights -= 1
        if line.flights:
            self.followers -= 1
            if answered:
                self._open[line.connection][line] = None
            return False
        self.in_use -= 1
        if line.number:
            self._open[line.connection].pop(line, None)
        return True
