"""Starts the page, as `sarcdemo serve` does. Also a Space's entry point."""

import sys

from sarcdemo.cli.main import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
