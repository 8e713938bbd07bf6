"""The screens, one module for each part of the console."""

from fyke_console.screens import (
    cluster,
    definition,
    overview,
    records,
    registry,
    repair,
    runs,
    sign_in,
    urls,
    workbench,
)

ROUTES = [
    module.routes
    for part in (
        (sign_in, cluster),
        (runs, overview, records, urls, definition, repair),
        (workbench, registry),
    )
    for module in part
]
