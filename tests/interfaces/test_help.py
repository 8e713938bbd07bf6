"""`fyke --help`, and the examples in it."""

import argparse
import importlib
import re
import shlex

from fyke.cli.commands import COMMANDS


def test_each_command_has_an_example_that_it_accepts(fyke):
    examples = re.findall(r"\$ fyke (\w+) (.*)", fyke("--help", status=0).out)
    assert [name for name, _ in examples] == list(COMMANDS)
    for name, arguments in examples:
        parser = argparse.ArgumentParser(allow_abbrev=False)
        importlib.import_module(f"fyke.cli.{name}").configure(parser)
        parser.parse_args(shlex.split(arguments))


def test_the_help_of_a_command_has_its_own_usage_and_example(fyke):
    shown = " ".join(fyke("why", "--help", status=0).out.split())
    assert shown.startswith("usage: fyke why [-h]") and "Example: fyke why https://" in shown
