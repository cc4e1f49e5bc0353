from _widgets import heading, need_run

heading("Targeting", "Whom should we treat next?")
need_run()
