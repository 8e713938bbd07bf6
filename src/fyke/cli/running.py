"""What `run`, `crawl` and `replay` share: following a run to its end, and its exit status."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import signal
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from fyke.api.launch import launch
from fyke.api.run_options import RunOptions
from fyke.cli.main import INTERRUPTED, LOSSES
from fyke.errors import UnavailableError
from fyke.runtime.memory import tune_collector
from fyke.runtime.tasks import together

if TYPE_CHECKING:
    from fyke import v1
    from fyke.api.submitting import RunHandle
    from fyke.languages import LoadedJob

FAILURES_SHOWN = 5


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 31:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def add_resume_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--fresh", action="store_true", help="drop an unfinished run; start again")
    group.add_argument(
        "--resume", action="store_true", help="resume although the job has changed or is stale"
    )
    group.add_argument(
        "--retry-failed",
        action="store_true",
        help="keep the last run's pages, and request only those that failed",
    )


def run_options(arguments: argparse.Namespace) -> RunOptions:
    """Pick the run's options from a command's arguments, by name."""
    given = vars(arguments) | {"plugins": getattr(arguments, "plugin", ())}
    return cast(
        RunOptions, {name: given[name] for name in RunOptions.__optional_keys__ & given.keys()}
    )


def load_job_files(arguments: argparse.Namespace) -> LoadedJob:
    from fyke.cli.progress import say
    from fyke.languages import load_job

    # A server has its own processors, which cannot be checked from here.
    plugins = None if arguments.server else arguments.plugin
    # What a plugin prints as it loads is no record.
    with contextlib.redirect_stdout(sys.stderr):
        loaded = load_job(arguments.job, dict(arguments.set), plugins=plugins)
    for warning in loaded.warnings:
        say(warning)
    return loaded


async def run_to_end(load: Callable[[], LoadedJob], options: RunOptions, names: list[str]) -> int:
    """Run a job, write its records to the -o outputs in `names`, and return the exit status."""
    began = time.monotonic()
    outputs: list[v1.Output] = []

    def load_and_check() -> LoadedJob:
        from fyke import v1
        from fyke.sinks import OutputPolicy, check_inputs_are_spared, check_outputs

        loaded = load()
        own = [each for each in loaded.job.outputs if each.changes or not options.get("changes")]
        is_trial = options.get("sample") or options.get("replay") or options.get("start")
        to_stdout = not names and (is_trial or not own)
        for name in ["-"] if to_stdout else names:
            outputs.append(v1.Output(to=name, changes=options.get("changes", False)))
        if not loaded.job.rules_from:
            writes_own = not (options.get("server") or is_trial)
            written = [*outputs, *(loaded.job.outputs if writes_own else ())]
            check_outputs(written, loaded.job, OutputPolicy(trusted=True))
        check_inputs_are_spared([*outputs, *loaded.job.outputs], loaded.job, loaded.paths)
        return loaded

    async with contextlib.AsyncExitStack() as stack:
        launched = await stack.enter_async_context(launch(load_and_check, options))
        tune_collector()
        finished = await _follow(launched, outputs)
        return await _conclude(launched, options, finished, time.monotonic() - began)


async def _follow(launched: RunHandle, outputs: list[v1.Output]) -> bool:
    """Show progress and write the outputs until the run ends. False if it was interrupted."""
    from fyke.cli.progress import Progress, say
    from fyke.sinks import export_run

    run = launched.run
    if launched.resumed:
        say(f"resuming run {run.ref.number} of {run.ref.job}: {run.counts.done:,} pages are done")
    on_terminal = sys.stdout.isatty() and any(output.to == "-" for output in outputs)
    progress = Progress(records_on_terminal=on_terminal)

    async def show() -> None:
        async for state in launched.watch():
            progress.show(state)

    async def write() -> None:
        withheld = []
        if outputs and not await export_run(
            launched.coordinator, run.ref, outputs, unless_held=True
        ):
            from fyke.api.accepting import for_later

            withheld = for_later(outputs) if launched.embedded else []
        await launched.acknowledge(withheld)

    interrupted, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, interrupted.set)
    work = asyncio.ensure_future(together(show(), write()))
    stop = asyncio.ensure_future(interrupted.wait())
    await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
    progress.clear()
    stop.cancel()
    work.cancel()
    try:
        await work
    except asyncio.CancelledError:
        return False
    except UnavailableError as error:
        raise UnavailableError(f"{error}\nNothing is lost: the same command resumes.") from None
    return True


async def _conclude(
    launched: RunHandle, options: RunOptions, finished: bool, seconds: float
) -> int:
    from fyke import v1
    from fyke.cli.progress import say, summary

    coordinator, run = launched.coordinator, launched.run
    if not finished:
        run = await launched.suspend()
    if options.get("sample"):
        del run.losses[:]
    ending = "interrupted" if not finished else "finished with losses" if run.losses else "finished"
    ending = "finished, and is held," if finished and run.held else ending
    which = (
        "sample"
        if options.get("sample")
        else f"{'replay' if run.replay else 'run'} {run.ref.number}"
    )
    say(f"{launched.job.name}: {which} {ending} in {seconds:.1f} s")
    for line in summary(run):
        say(line)
    if run.counts.failed:
        request = v1.ListUrlsRequest(run=run.ref, state=v1.URL_STATE_FAILED, limit=FAILURES_SHOWN)
        for report in (await coordinator.list_urls(request)).urls:
            say(f"  failed   {report.url}: {report.problem.detail}")
    if not finished:
        if not options.get("sample"):
            flag = ", without --fresh," if options.get("fresh") else ""
            say(f"Run the same command{flag} to resume.")
        return INTERRUPTED
    if run.held:
        how = f"`fyke export --run {run.ref.number}` reads its records"
        if not run.trial:
            how += ", `--retry-failed` builds on them, and `fyke accept` publishes them"
        say(f"Nothing was published, and earlier outputs are as they were. {how}.")
    if run.losses:
        say("`fyke why URL` explains any URL; `fyke export --failed` lists the failures.")
    lost = run.losses or (options.get("sample") and (run.counts.failed or not run.counts.done))
    return LOSSES if lost else 0
