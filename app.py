"""The dashboard's entry: `streamlit run app.py`, or the `liftscope` command."""

import sys
from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util

# Streamlit lends this path to one script run at a time; the server's threads need it for good.
sys.path.append(str(Path(__file__).parent / "pages"))

from ui.errors import explain
from ui.server import lifespan
from ui.sign_in import secrets_fault

if fault := secrets_fault():
    sys.exit(fault)

# An upload above this size would wait in a temporary file, and people's data stays off the disk.
MultiPartParser.spool_max_size = sys.maxsize

# Streamlit would ask another host for this machine's address whenever a foreign page tried to connect.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]

# Were the shell this file, a deep link to a cold server would skip it: pages/ would take over the navigation.
app = st.App("pages/ui/shell.py", lifespan=lifespan, on_script_error=explain)
