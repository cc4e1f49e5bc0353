"""From effects to a decision: segments, drivers and whom to treat."""
