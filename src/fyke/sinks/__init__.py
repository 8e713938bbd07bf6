"""Where records go: files, databases and webhooks."""

from fyke.sinks.plan import check_inputs_are_spared, check_outputs
from fyke.sinks.policy import OutputPolicy
from fyke.sinks.publishing import export_run, publish, write_records

__all__ = [
    "OutputPolicy",
    "check_inputs_are_spared",
    "check_outputs",
    "export_run",
    "publish",
    "write_records",
]
