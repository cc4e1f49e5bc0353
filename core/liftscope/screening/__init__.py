"""Flaws in a study's design, found from its data and never from its columns' names."""
