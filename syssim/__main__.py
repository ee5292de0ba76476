"""``python -m syssim`` is the command line."""

from syssim.cli import main

main()
