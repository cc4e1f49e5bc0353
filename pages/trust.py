from _widgets import heading, need_run

heading("Trust", "Can you rely on it?")
need_run()
