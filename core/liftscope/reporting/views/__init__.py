"""One view for each result page. The page, the report, the command and summary.json all draw it."""
