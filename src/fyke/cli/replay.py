"""`fyke replay JOB`."""

import argparse

from fyke.cli import options, running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="+", metavar="JOB", help="the job's file or files")
    parser.add_argument(
        "--warc",
        action="append",
        default=[],
        metavar="FILE",
        help="read this WARC file, from any tool, in place of the job's own archive",
    )
    options.add_output(parser)
    options.add_set(parser)
    options.add_name(parser)
    options.add_state(parser)
    options.add_plugin(parser)
    options.add_server(parser)


async def run(arguments: argparse.Namespace) -> int:
    named = [name for name in arguments.job if name.lower().endswith((".warc", ".warc.gz"))]
    arguments.job = [name for name in arguments.job if name not in named]
    asked = running.run_options(arguments)
    asked.update({"replay": True, "archives": arguments.warc + named})
    return await running.run_to_end(
        lambda: running.load_job_files(arguments), asked, arguments.output
    )
