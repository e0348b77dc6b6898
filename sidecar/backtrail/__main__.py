from backtrail.cli import main

raise SystemExit(main())
