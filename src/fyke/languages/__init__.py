"""Everything that turns text into a fyke.v1.Job: our job file, RuiJi, Creeper and HtmlExtractor.

A front end only parses and lowers. `checks` then judges the Job, whichever language it came from.
"""

from fyke import v1
from fyke.languages.checks import check_job, check_name
from fyke.languages.load import LoadedJob, compile_sources, load_job
from fyke.languages.locations import SourceError

__all__ = [
    "LoadedJob",
    "SourceError",
    "check_job",
    "check_name",
    "compile_sources",
    "load_job",
    "to_yaml",
]


def to_yaml(job: v1.Job) -> str:
    """A job file that compiles to this Job. Input files are named, not included."""
    from fyke.languages.jobfile import printer

    return printer.to_yaml(job)
