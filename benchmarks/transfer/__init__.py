"""Transfer on the paper's families, on simulated markets and on real sites."""
