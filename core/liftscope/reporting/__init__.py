"""Sentences, charts and views, the same on a page, in the report and on the command line."""
