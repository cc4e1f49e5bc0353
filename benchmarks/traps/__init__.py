"""Misleading tables, and clean ones: is the default answer right, or does it ask?"""
