"""`python -m affordance_ros`."""

import sys

from affordance_ros.cli.main import main

sys.exit(main())
