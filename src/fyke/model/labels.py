"""Counts and the protocol's enums as people and metrics name them."""

from fyke import v1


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
