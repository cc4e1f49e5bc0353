"""Learners of the conditional average treatment effect (CATE), a module for each."""
