"""Trust: the checks, then the evidence behind them."""

from liftscope.reporting.views.trust import trust_view
from ui.blocks import show_tabs, show_view, view_of
from ui.frame import heading, need_run

heading("Trust", "Can you rely on the result?")
run = need_run()
view = view_of(run, trust_view)
show_view(run, view)
show_tabs(run, view, "trust_view")
