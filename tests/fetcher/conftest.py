import contextlib
import ssl
import subprocess
from types import SimpleNamespace

import pytest

from tests.fetcher.support import LOOPBACK, fetching
from tests.support.programs import free_port, program, running


@pytest.fixture
async def fetch():
    async with fetching() as fetch:
        yield fetch


@pytest.fixture
async def fetcher():
    """A fetcher with an extractor in its process."""
    async with fetching(LOOPBACK, ["fetcher", "extractor"]) as fetch:
        yield fetch.peers.fetcher


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A test authority, and a server context with its certificate for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("tls")
    new = [program("openssl"), "req", "-x509", "-nodes", "-days", "2", "-newkey", "ec"]
    new += ["-pkeyopt", "ec_paramgen_curve:prime256v1"]
    for arguments in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([*new, *arguments.split()], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    return SimpleNamespace(pem=folder / "ca.pem", context=context, folder=folder)


@pytest.fixture
def trusted(authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.pem))
    return authority.context


@pytest.fixture
def proxy(tmp_path):
    """Starts tinyproxy or microsocks, for me:s3cret-word. The site sees it come from `source`."""
    with contextlib.ExitStack() as stack:

        def start(scheme, source="127.0.0.9"):
            port = free_port()
            if scheme == "http":
                settings = tmp_path / f"tinyproxy-{port}.conf"
                settings.write_text(
                    f"Port {port}\nListen 127.0.0.1\nBind {source}\nBasicAuth me s3cret-word\n"
                )
                command = [program("tinyproxy"), "-d", "-c", settings]
            else:
                command = [program("microsocks"), "-i", "127.0.0.1", "-p", port, "-b", source]
                command += ["-u", "me", "-P", "s3cret-word"]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            stack.enter_context(running(command, port, **quiet))
            return f"{scheme}://me:s3cret-word@127.0.0.1:{port}"

        yield start
