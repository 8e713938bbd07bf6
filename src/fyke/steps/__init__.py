"""The steps that every rule language shares. docs/steps.md describes each one."""

from fyke.steps.catalog import STEP_NAMES, compile_step
from fyke.steps.syntax import StepError

__all__ = ["STEP_NAMES", "StepError", "check_step", "compile_step"]


def check_step(line: str) -> None:
    """Raise StepError if the line is not a step that can run."""
    compile_step(line)
