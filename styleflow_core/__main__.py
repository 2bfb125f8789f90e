"""`python -m styleflow_core`, which is also how `torchrun -m` starts it."""

from styleflow_core.cli.main import main

raise SystemExit(main())
