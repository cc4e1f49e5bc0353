from _widgets import heading, need_run

heading("Segments", "Who responds most?")
need_run()
