"""Counts, failures and the protocol's enums as people and metrics name them."""

import orjson

from fyke import v1

_FAILURE_WORDS = {
    v1.FAILURE_KIND_EMPTY: "is empty",
    v1.FAILURE_KIND_CONVERSION: "did not convert",
    v1.FAILURE_KIND_REQUIRED: "is required and empty, so the record was rejected",
    v1.FAILURE_KIND_CHILD: "lacks its other page",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def reason_label(reason: "v1.Reason.ValueType") -> str:
    """off_site; empty for no reason."""
    return v1.Reason.Name(reason).removeprefix("REASON_").lower() if reason else ""


def reason_name(reason: "v1.Reason.ValueType") -> str:
    return reason_label(reason).replace("_", " ")


def state_name(run: v1.Run) -> str:
    if run.held and run.state == v1.RUN_STATE_FINISHED:
        return "held"
    return v1.RunState.Name(run.state).removeprefix("RUN_STATE_").lower()


def describe_failure(failure: v1.Failure) -> str:
    name = ".".join(filter(None, (failure.table, failure.field)))
    step = f" at `{failure.step}`" if failure.step and failure.step[0] != "(" else ""
    times = f" ({failure.count:,} times)" if failure.count > 1 else ""
    detail = f": {failure.detail}" if failure.detail else ""
    return f"{name} {_FAILURE_WORDS.get(failure.kind, 'failed')}{step}{times}{detail}"


def describe_steps(trace: v1.Trace) -> list[str]:
    """A line for each step, with what it found."""
    width, lines = max((len(step.step) for step in trace.steps), default=0), []
    for step in trace.steps:
        found = ", ".join(orjson.dumps(sample).decode() for sample in step.samples)
        if step.count > len(step.samples):
            found += f", and {step.count - len(step.samples)} more"
        why = f": {step.error}" if step.error else ""
        lines.append(f"{step.step:{width}}  -> {found or f'nothing{why}'}")
    return lines
