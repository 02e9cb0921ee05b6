"""`python -m fitgraph` is the command line."""

import sys

from fitgraph.cli import main

sys.exit(main())
