"""Task specs that are parsed and examined once, since most of a run's tasks have the same few."""

import functools

from fyke import v1

_SPECS_REMEMBERED = 512
_MAX_REMEMBERED_BYTES = 4096
_DEFAULT_VISITS = [v1.Visit()]


class FrozenSpec:
    """A `TaskSpec` that many tasks share. Neither it nor the messages in it may be changed."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self.message = spec = v1.TaskSpec.FromString(packed)
        # What is read for every page. A message's fields take five to fifty times as long.
        self.kind, self.session, self.realm = spec.kind, spec.session, spec.realm
        self.visits, self.visited = spec.visits[:], spec.visited
        self.unvisited = self.visits[self.visited :]
        # What a task with no visits stands for. Leaving it out spares each service a copy.
        self.has_default_visit = self.unvisited == _DEFAULT_VISITS
        self.only_children = bool(self.visits) and all(visit.child for visit in self.visits)
        self.request = spec.request if spec.HasField("request") else None
        self._after_visits: FrozenSpec | None = None

    def with_visited(self, count: int) -> "FrozenSpec":
        if self._after_visits is None or self._after_visits.visited != count:
            spec = self.thawed()
            spec.visited = count
            self._after_visits = FrozenSpec(spec.SerializeToString())
        return self._after_visits

    @functools.cached_property
    def without_visits(self) -> "FrozenSpec":
        spec = self.thawed()
        del spec.visits[:]
        return freeze(spec)

    def thawed(self) -> v1.TaskSpec:
        """A copy that may be changed."""
        return v1.TaskSpec.FromString(self.packed)


_remembered = functools.lru_cache(_SPECS_REMEMBERED)(FrozenSpec)


def unpack(packed: bytes) -> FrozenSpec:
    return _remembered(packed) if len(packed) <= _MAX_REMEMBERED_BYTES else FrozenSpec(packed)


def freeze(spec: v1.TaskSpec) -> FrozenSpec:
    return unpack(spec.SerializeToString())
