"""Simulated tables that are used only for the final report."""
