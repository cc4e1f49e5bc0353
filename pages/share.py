from _widgets import heading, need_run

heading("Share", "Take the result to a meeting")
need_run()
