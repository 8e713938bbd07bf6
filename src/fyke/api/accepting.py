"""Publishes a held run. The command and the Python API share this."""

import os
from collections.abc import Iterable, Sequence

from fyke import v1
from fyke.api.submitting import RunHandle
from fyke.runtime.tasks import together
from fyke.sinks import OutputPolicy, check_outputs, export_run
from fyke.sinks.destination import STANDARD_OUTPUT, holds_a_password
from fyke.v1.interfaces import Coordinator

_SQLITE = "sqlite:///"


def for_later(outputs: Iterable[v1.Output]) -> list[v1.Output]:
    """A command's -o outputs, as a held run keeps them until it is accepted from any folder."""
    kept = []
    for output in outputs:
        to, prefix = output.to, _SQLITE if output.to.startswith(_SQLITE) else ""
        if prefix or not ("://" in to or to.startswith("{secret.")):
            to = prefix + os.path.join(os.getcwd(), to.removeprefix(prefix))  # noqa: PTH109, PTH118
        # A password is never stored.
        if output.to != STANDARD_OUTPUT and not holds_a_password(to):
            kept.append(v1.Output(to=to, changes=output.changes))
    return kept


async def accept(
    coordinator: Coordinator, ref: v1.RunRef, outputs: Sequence[v1.Output] = (), *, embedded: bool
) -> v1.Run:
    """Lift the hold, and return when the job's outputs and these are written.

    With no `outputs`, an embedded run's are those that its command was given.
    """
    job = (await coordinator.get_run(v1.GetRunRequest(run=ref))).job
    check_outputs(outputs, job, OutputPolicy(trusted=True))
    request = v1.AcceptRunRequest(run=ref, await_client=embedded or bool(outputs))
    response = await coordinator.accept_run(request)
    handle = RunHandle(coordinator, job, response.run, False, embedded)
    # Another client of a server must not choose where this one writes.
    written = list(outputs or (response.withheld_outputs if embedded else ()))

    async def write() -> None:
        if written:
            await export_run(coordinator, response.run.ref, written)
        await handle.acknowledge()

    async def watch() -> None:
        async for _ in handle.watch():
            pass

    await together(write(), watch())
    return handle.run
