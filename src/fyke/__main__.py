"""`python -m fyke`."""

from fyke.cli.main import main

main()
