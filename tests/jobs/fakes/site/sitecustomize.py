"""Loaded by every Python that a test starts: refuses any host but loopback, and leaves the evidence for the test."""

import os
import sys


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", None):
        with open(os.environ["FAKE_BREACHES"], "a") as file:  # noqa: PTH123 (pathlib is slow to import)
            print(host, file=file)
        raise OSError(f"a test tried to reach {host}")


sys.addaudithook(refuse_other_hosts)
# A fake machine must not find the checkout through an editable install.
sys.path[:] = [folder for folder in sys.path if folder != os.environ.get("FAKE_HIDDEN")]
