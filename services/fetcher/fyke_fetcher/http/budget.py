"""One limit on the memory that large bodies take in a fetcher."""

from collections.abc import Callable

# A body may become large while less than this is in hand, and grow while less than twice as much.
BUDGET_BYTES = 32 << 20


class BodyBudget:
    """Decides which replies may go on reading a large body. Small bodies never wait for it."""

    def __init__(self, held: Callable[[], int]) -> None:
        # Gives the bytes of complete bodies and results, which wait to be extracted or sent.
        self._held = held
        # The large bodies that are arriving, oldest first.
        self._sizes: dict[object, int] = {}
        self._arriving = 0
        self._just_ended = 0

    @property
    def is_full(self) -> bool:
        """Whether a body that is not yet large would have to wait."""
        return self._held() + self._just_ended + self._arriving >= BUDGET_BYTES

    def allows(self, reader: object) -> bool:
        if reader not in self._sizes:
            return not self.is_full
        complete = self._held() + self._just_ended
        # The oldest can always finish, or halves of bodies could fill the budget for good.
        is_oldest = reader is next(iter(self._sizes))
        return complete + self._arriving < 2 * BUDGET_BYTES or (
            is_oldest and complete < BUDGET_BYTES
        )

    def charge(self, reader: object, size: int) -> None:
        self._arriving += size - self._sizes.get(reader, 0)
        self._sizes[reader] = size

    def release(self, reader: object) -> None:
        """A body has ended. It counts until the next `tick`, by when it has been passed on."""
        if size := self._sizes.pop(reader, 0):
            self._arriving -= size
            self._just_ended += size

    def tick(self) -> None:
        self._just_ended = 0
