"""Do intervals, verdicts, segments and profits hold as often as they claim to?"""
