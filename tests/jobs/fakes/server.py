"""An HTTP server on loopback that records its requests, and can be made to misbehave."""

import json
import re
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

HANG, LOSE_REPLY, GARBLE, HTML = "hang", "lose the reply", "garble", "html"
MACHINE_TOKEN = "dummy-machine-token"


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def line(self):
        return f"{self.method} {unquote(self.target)}"

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body or "{}")

    @property
    def is_from_machine(self):
        return self.headers.get("Authorization") == f"Bearer {MACHINE_TOKEN}" or "Metadata-Flavor" in self.headers


@dataclass
class Reply:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    stays_open: bool = False


def as_json(value, status=200):
    return Reply(json.dumps(value).encode(), status, {"Content-Type": "application/json"})


def refusal(status, message):
    return as_json({"error": {"code": status, "message": message, "errors": [{"message": message}]}}, status)


class FakeService:
    """Subclasses list `ROUTES`: a pattern for `METHOD /path`, and the name of the method that answers."""

    ROUTES = ()

    def __init__(self):
        self.requests, self.crashes, self.faults = [], [], []
        self.latency = 0.0
        self.lock, self.closing = threading.RLock(), threading.Event()
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.service = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.005], daemon=True).start()

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()
        assert not self.crashes, self.crashes[0]

    def inject(self, pattern, *faults, from_machine=False):
        """The next requests that match meet these faults, one each: an HTTP status, a named fault, or a function."""
        self.faults.append((pattern, list(faults), from_machine))

    def count(self, pattern):
        return sum(bool(re.search(pattern, request.line)) for request in self.requests if not request.is_from_machine)

    def serve(self, request):
        """None closes the connection without a reply."""
        fault = self._next_fault(request)
        time.sleep(self.latency)
        if callable(fault):
            fault()
        if fault == HANG:
            self.closing.wait()
            return None
        if isinstance(fault, int):
            return refusal(fault, "injected")
        if fault == HTML:
            return Reply(b"<html>Sign in to the hotel's network</html>", headers={"Content-Type": "text/html"})
        reply = self._route(request)
        if fault == GARBLE:
            middle = len(reply.body) // 2
            return Reply(reply.body[:middle] + bytes([reply.body[middle] ^ 1]) + reply.body[middle + 1 :])
        return None if fault == LOSE_REPLY else reply

    def _next_fault(self, request):
        with self.lock:
            self.requests.append(request)
            for pattern, faults, from_machine in self.faults:
                if faults and from_machine == request.is_from_machine and re.search(pattern, request.line):
                    return faults.pop(0)
        return None

    def _route(self, request):
        for pattern, name in self.ROUTES:
            if match := re.fullmatch(pattern, f"{request.method} {urlsplit(request.target).path}"):
                with self.lock:
                    reply = getattr(self, name)(request, *match.groups())
                return reply if isinstance(reply, Reply) else as_json(reply)
        raise AssertionError(f"no route for {request.line}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Machines are killed in the middle of requests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 2**22  # a reply leaves in one piece, however busy the machine

    def answer(self):
        service, length = self.server.service, int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, self.headers, self.rfile.read(length))
        try:
            reply = service.serve(request) if len(request.body) == length else None
        except Exception:
            service.crashes.append(traceback.format_exc())
            reply = refusal(400, "the fake crashed")
        self.close_connection = reply is None or reply.stays_open
        if reply is None:
            return
        self.send_response(reply.status)
        size = {"Transfer-Encoding": "chunked"} if reply.stays_open else {"Content-Length": len(reply.body)}
        for name, value in (reply.headers | size).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(reply.body), reply.body) if reply.stays_open else reply.body)
            self.wfile.flush()
            if reply.stays_open:
                self.rfile.read(1)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass
