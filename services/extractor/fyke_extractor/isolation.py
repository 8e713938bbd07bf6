"""A second process for pages on which the rules might run away.

An XPath runs in C and cannot be interrupted. So where a step's worst case is too much for the value
that it is given, the page goes to a process that the system ends when the page's CPU time is up.
Every PDF goes there too.
"""

import asyncio
import contextlib
import pickle
import resource
import signal
import struct
import sys
from typing import Any, BinaryIO

from fyke import v1
from fyke.content import media
from fyke.runtime.processes import become_child, python_command
from fyke.steps.page import seconds_for
from fyke.steps.processors import load_plugins
from fyke_extractor.engine.engine import Engine

MAX_MEMORY_BYTES = 4 << 30
PDF_MEMORY_BYTES = 1 << 30
# Where the engine can stop itself it gives a better message, so it gets the first chance.
_GRACE = 1.2
_LENGTH = struct.Struct("<Q")


def _framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return _LENGTH.pack(len(data)) + data


class IsolatedExtractor:
    """Extracts pages in a child process, which the system ends if one takes too long."""

    def __init__(self, plugins: tuple[str, ...]) -> None:
        self._plugins = plugins
        self._process: asyncio.subprocess.Process | None = None
        self._engine: Engine | None = None
        self._turn = asyncio.Lock()

    async def run(self, engine: Engine, work: v1.PageTask | v1.ExtractRequest) -> bytes | None:
        """A serialized PageResult or ExtractResponse; None if the page ended the process."""
        async with self._turn:
            try:
                return await self._ask(engine, work)
            except (asyncio.IncompleteReadError, OSError, RuntimeError):
                await self.close()
                return None
            except asyncio.CancelledError:
                # Its answer would be taken for the next page's.
                await self.close()
                raise

    async def _ask(self, engine: Engine, work: v1.PageTask | v1.ExtractRequest) -> bytes:
        if self._process is None or self._process.returncode is not None:
            pipe, self._engine = asyncio.subprocess.PIPE, None
            self._process = await asyncio.create_subprocess_exec(
                *python_command(__name__, *self._plugins),
                stdin=pipe,
                stdout=pipe,
                limit=1 << 20,
            )
        to, back = self._process.stdin, self._process.stdout
        assert to and back
        job = None if engine is self._engine else engine.job.message.SerializeToString()
        self._engine = engine
        seconds = seconds_for(work.page.body) * _GRACE
        is_pdf = media.is_pdf(work.page.media_type, work.page.body)
        limits = seconds, PDF_MEMORY_BYTES if is_pdf else MAX_MEMORY_BYTES
        to.write(_framed((job, limits, isinstance(work, v1.PageTask), work.SerializeToString())))
        (length,) = _LENGTH.unpack(await back.readexactly(_LENGTH.size))
        return await back.readexactly(length)

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def _answer(engine: Engine, is_task: bool, data: bytes) -> Any:
    work = (v1.PageTask if is_task else v1.ExtractRequest).FromString(data)
    if isinstance(work, v1.ExtractRequest):
        return engine.extract(work.page, explain=work.explain, rules=work.named_rules)
    result = v1.PageResult()
    engine.visit(work, result)
    return result


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    engine = None
    while len(head := requests.read(_LENGTH.size)) == _LENGTH.size:
        job, limits, is_task, data = pickle.loads(requests.read(_LENGTH.unpack(head)[0]))
        seconds, memory = limits
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (memory, MAX_MEMORY_BYTES))
        engine = engine if job is None else Engine(v1.Job.FromString(job))
        assert engine
        # Nothing handles this signal, so it ends the process wherever it is.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        reply = _answer(engine, is_task, data).SerializeToString()
        signal.setitimer(signal.ITIMER_PROF, 0)
        replies.write(_LENGTH.pack(len(reply)) + reply)
        replies.flush()


def _main() -> None:
    replies = become_child()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # PDFium aborts when it is out of memory.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    load_plugins(sys.argv[1:])
    _serve(sys.stdin.buffer, replies)


if __name__ == "__main__":
    _main()
