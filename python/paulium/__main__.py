"""`python -m paulium`."""

import sys

from paulium.cli import main

if __name__ == "__main__":
    sys.exit(main())
