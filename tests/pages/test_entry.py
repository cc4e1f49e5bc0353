import runpy
import socket
import sys
from unittest.mock import Mock

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from liftscope.launcher import app_folder


def test_a_foreign_page_is_turned_away_without_asking_any_other_host(monkeypatch):
    network = Mock(side_effect=OSError)
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, network)
    # What the entry changes is put back afterwards.
    changed = [
        (net_util, "get_external_ip"),
        (net_util, "get_internal_ip"),
        (MultiPartParser, "spool_max_size"),
    ]
    for owner, name in changed:
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr(sys, "path", list(sys.path))
    runpy.run_path(str(app_folder() / "app.py"))
    assert not is_url_from_allowed_origins("http://elsewhere.test")
    network.assert_not_called()
