from _widgets import heading, need_roles

heading("Data", "Which columns play which part?")
need_roles()
