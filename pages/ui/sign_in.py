"""Streamlit takes secrets that it cannot read for no secrets, and then lets everybody in."""

from collections.abc import Mapping

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

SIGN_IN_KEYS = {"redirect_uri", "cookie_secret", "server_metadata_url"}


def secrets_fault() -> str:
    """Why the server must not serve; empty if sign-in is on, or was never set up."""
    try:
        secrets = st.secrets.to_dict()
    except (StreamlitSecretNotFoundError, OSError, UnicodeError) as error:
        if getattr(error, "error_id", None) == "no-secrets-found":
            return ""
        cause = f"its secrets cannot be read. {error}. Save secrets.toml as UTF-8 without a byte-order mark"
    else:
        tables = [secrets, *(one for one in secrets.values() if isinstance(one, Mapping))]
        intended = "auth" in secrets or any(SIGN_IN_KEYS & set(table) for table in tables)
        if secrets.get("auth") or not intended:
            return ""
        cause = "the sign-in settings in secrets.toml are not under the heading [auth]. Move them there"
    return f"Liftscope will not serve, because sign-in would be off: {cause}, and start it again."
