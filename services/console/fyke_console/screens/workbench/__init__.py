"""The workbench: a page beside its rules, and the questions that its script asks."""

from fyke_console.screens.workbench import automatic, opening, picking, rules, saving

routes = [
    route for module in (opening, rules, automatic, picking, saving) for route in module.routes
]
