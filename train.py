"""Run one trial or a sweep. The same as `offrl train`."""

import sys

from offrl.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
