"""Liftscope measured beside its peers."""
