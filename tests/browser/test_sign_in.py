"""Streamlit's sign-in, against a small OpenID Connect provider on this machine."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

SECRETS = """
[auth]
redirect_uri = "http://localhost:{port}/oauth2callback"
cookie_secret = "only-for-this-test-only-for-this-test"
client_id = "liftscope"
client_secret = "only-for-this-test"
server_metadata_url = "{provider}/metadata"
"""
KEY = RSAKey.generate_key(2048, {"kid": "test"})


class Provider(BaseHTTPRequestHandler):
    """Signs in whoever asks, as a new person each time."""

    def do_GET(self):
        url, me = urlsplit(self.path), self.server.address
        if url.path == "/authorize":
            asked = dict(parse_qsl(url.query))
            self.send_response(302)
            answer = urlencode({"code": asked["nonce"], "state": asked["state"]})
            self.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()
        elif url.path == "/keys":
            self.answer(keys=[KEY.as_dict(private=False)])
        else:
            self.answer(
                issuer=me,
                authorization_endpoint=f"{me}/authorize",
                token_endpoint=f"{me}/token",
                jwks_uri=f"{me}/keys",
            )

    def do_POST(self):
        code = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))["code"]
        now = int(time.time())
        claims = {"iss": self.server.address, "aud": "liftscope", "sub": code, "nonce": code}
        token = jwt.encode({"alg": "RS256", "kid": "test"}, claims | {"iat": now, "exp": now + 600}, KEY)
        self.answer(access_token="unused", token_type="Bearer", id_token=token)

    def answer(self, **fields):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(fields).encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("localhost", 0), Provider) as server:
        server.address = f"http://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.address
        server.shutdown()


def test_nothing_shows_before_sign_in_and_an_address_opens_only_for_its_owner(
    provider, free_port, new_server, new_tab, tmp_path
):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(SECRETS.format(port=free_port, provider=provider))
    address = new_server(port=free_port)
    owner, colleague = new_tab(address).visit("effects"), new_tab(address).visit()
    assert "no data yet" not in owner.text
    for tab in (owner, colleague):
        tab.page.get_by_role("button", name="Sign in").click()
        tab.see("Analyse your table")

    key = owner.key
    assert owner.visit(f"?w={key}").key == key
    assert colleague.visit(f"?w={key}").key != key


SOUND = SECRETS.format(port=1, provider="http://localhost:1")
BROKEN = {
    "typing error": (SOUND.replace('"liftscope"', '"liftscope').encode(), "line 5"),
    "byte-order mark": (SOUND.encode("utf-8-sig"), "byte-order mark"),
    "utf-16": (SOUND.encode("utf-16"), "UTF-8"),
    "misspelt heading": (SOUND.replace("[auth]", "[Auht]").encode(), "[auth]"),
    "no heading": (SOUND.replace("[auth]", "").encode(), "[auth]"),
}


def write_secrets(folder, data):
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "secrets.toml").write_bytes(data)


@pytest.mark.parametrize(("data", "cause"), BROKEN.values(), ids=BROKEN)
def test_secrets_that_would_turn_sign_in_off_stop_the_server(data, cause, free_port, tmp_path):
    write_secrets(tmp_path, data)
    command = [sys.executable, "-m", "liftscope.cli", f"--server.port={free_port}", "--server.headless=true"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert ended.returncode != 0
    assert "sign-in would be off" in ended.stderr
    assert cause in ended.stderr
    assert "Traceback" not in ended.stderr


def test_broken_secrets_that_appear_later_let_nobody_in(new_server, new_tab, tmp_path):
    tab = new_tab(new_server()).visit().see("Analyse your table")
    write_secrets(tmp_path, BROKEN["typing error"][0])
    assert "nobody is let in" in tab.visit().text
    assert "Analyse your table" not in tab.text


def test_another_program_s_secrets_leave_the_dashboard_open(new_server, new_tab, tmp_path):
    write_secrets(tmp_path, b'[database]\npassword = "x"\n')
    assert "Analyse your table" in new_tab(new_server()).visit().text
