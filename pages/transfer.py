from _widgets import heading, need_roles

heading("Transfer", "What can earlier studies lend us?")
need_roles()
