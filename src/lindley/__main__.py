"""Run the command line as `python -m lindley`."""

from lindley.cli import main

main()
