"""What leaves Liftscope: saved files, scored tables, and the Python that repeats an analysis."""
