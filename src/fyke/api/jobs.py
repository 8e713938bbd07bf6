"""The forms in which a Python program may give a job."""

import json
import os
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fyke import v1
from fyke.errors import BadInputError

if TYPE_CHECKING:
    from fyke.languages import LoadedJob

File = str | os.PathLike[str]
# One file or several, a job file's content as a dict, or the compiled message.
JobLike = File | Sequence[File] | Mapping[str, Any] | v1.Job


def load(
    job: JobLike, params: Mapping[str, object] | None, plugins: Iterable[str] | None
) -> "LoadedJob":
    # Imported here, so that a run's workers are on their way meanwhile.
    from fyke.languages import LoadedJob, SourceError, check_job, compile_sources, load_job
    from fyke.languages.load import with_extended

    values = {name: str(value) for name, value in (params or {}).items()}
    if isinstance(job, v1.Job):
        if values:
            raise BadInputError("params: a compiled Job already has its values")
        check_job(own := v1.Job.FromString(job.SerializeToString()))
        return LoadedJob(own, [], [])
    if isinstance(job, Mapping):
        text = json.dumps(job, indent=1, ensure_ascii=False, default=str)
        sources = [v1.Source(name="job.json", text=text)]
        try:
            sources = with_extended(sources)
            return LoadedJob(compile_sources(sources, values, _input_files(job)), sources, [])
        except SourceError as error:
            if error.file != sources[0].name:
                raise
            written = text.split("\n")[error.line - 1].strip()
            raise BadInputError(f"in the job, at {written[:100]} {error.message}") from None
    loaded = load_job(job, values, plugins=plugins)
    for warning in loaded.warnings:
        warnings.warn(warning, stacklevel=2)
    return loaded


def fingerprint(job: JobLike, params: Mapping[str, object] | None) -> Hashable:
    """The same only for jobs that load the same, input files aside. Far quicker than loading."""
    from fyke.languages.load import read_sources

    values = tuple((name, str(value)) for name, value in (params or {}).items())
    if isinstance(job, v1.Job):
        return job.SerializeToString(), values
    if isinstance(job, Mapping):
        return json.dumps(job, default=str), values
    return tuple((source.name, source.text) for source in read_sources(job)), values


def _input_files(job: Mapping[str, Any]) -> dict[str, bytes]:
    """Those that exist; compiling names the ones that do not."""
    starts = job.get("start")
    names = (
        str(start[kind])
        for start in (starts if isinstance(starts, list) else [starts])
        for kind in ("csv", "list")
        if isinstance(start, Mapping) and kind in start
    )
    return {name: Path(name).read_bytes() for name in names if Path(name).is_file()}
