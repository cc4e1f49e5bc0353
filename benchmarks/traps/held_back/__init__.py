"""Simulated tables that were written without sight of the guards."""
