"""Error of the effect for each row, on rows that the fit never saw."""
