"""The HTTP and JSON interface, for programs. It shares the console's port, token and guards."""

from fyke_console.api import calls, openapi, records
from fyke_console.api.errors import explain_errors, is_api_request
from fyke_console.api.load import limit_calls

ROUTES = [calls.routes, openapi.routes, records.routes]

__all__ = ["ROUTES", "explain_errors", "is_api_request", "limit_calls"]
