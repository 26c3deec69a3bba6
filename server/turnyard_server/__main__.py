import sys

from turnyard_server.cli import main

sys.exit(main())
