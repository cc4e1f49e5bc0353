"""TARNet: a shared representation with one head for each arm."""
