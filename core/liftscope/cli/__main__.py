from liftscope.cli import main

raise SystemExit(main())
