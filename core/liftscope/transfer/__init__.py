"""Borrowing from earlier studies: sources, their affinity to a target, and fine-tuning."""
