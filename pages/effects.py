from _widgets import heading, need_run

heading("Effects", "Did it work, and for whom?")
need_run()
