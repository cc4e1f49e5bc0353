"""What the pages share: the shell, the state, and the widgets by subject."""
