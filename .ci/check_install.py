"""Install Motherlode outside the checkout with plain pip, and have `motherlode serve` run a job.

It installs a wheel built from the checkout, or the requirement that it is given, such as a git+file:// URL.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def install(folder, requirement):
    venv.create(folder / "venv", with_pip=True)
    pip = [folder / "venv/bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if requirement is None:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        (requirement,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", "--constraint", ROOT / "requirements.lock", requirement], check=True)
    return folder / "venv/bin/motherlode"


def fetch_when_up(url, server):
    deadline = time.monotonic() + 240
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url) as response:
            return response.read()
        time.sleep(0.2)
    sys.exit(f"The installed service did not answer {url}")


def main(requirement=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        motherlode = install(folder, requirement)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        url = f"http://127.0.0.1:{port}"
        serve = [motherlode, "serve", "--port", port, "--data-dir", folder / "data"]
        with (folder / "log").open("w") as log, subprocess.Popen(serve, cwd=folder, stderr=log) as server:
            try:
                fetch_when_up(f"{url}/readyz", server)
                assert b"<html" in fetch_when_up(url, server)
                mine = ["mine", "--sample", "--server", url, "--top-k", "3", "-o", "best.json", "-q"]
                subprocess.run([motherlode, *mine], cwd=folder, check=True)
            except BaseException:
                print((folder / "log").read_text(), file=sys.stderr)
                raise
            finally:
                server.terminate()
        assert len(json.loads((folder / "best.json").read_text())["itemsets"]) == 3
    print(f"Installed from {requirement or 'a wheel'}, the service ran a job.")


if __name__ == "__main__":
    main(*sys.argv[1:])
