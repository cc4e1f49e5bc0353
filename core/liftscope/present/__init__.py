"""Figures and sentences, the same on a page, in the report and on the command line."""
