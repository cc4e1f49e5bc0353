"""Programs for the peers' own environment. They cannot import Liftscope."""
