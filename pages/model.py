from _widgets import heading, need_roles

heading("Model", "How should the effects be estimated?")
need_roles()
