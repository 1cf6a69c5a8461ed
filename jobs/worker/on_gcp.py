"""The worker on a Compute Engine machine: bundles and results go through a bucket, and it deletes itself."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from .order import LAST_WORDS, REPORT_FILE, Order, bundle_name
from .place import Place

BUNDLES, MACHINES = "rl/bundles", "rl/machines"
ENDED_FILE = "ended"
"""Tells the shutdown script that everything is in the bucket."""
TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (0.2, 1, 4, 15)


class OnGcp(Place):
    def __init__(self, order: Order, *, zone: str, bucket: str, storage: str, instance: str, metadata: str) -> None:
        super().__init__(Path.cwd(), Path.cwd())
        self.zone, self.prefix = zone, f"{MACHINES}/{order.machine}"
        self.bucket, self.storage, self.instance, self.metadata = bucket, storage, instance, metadata

    def bundle(self, digest: str) -> Path:
        return self._call("GET", self._object(f"{BUNDLES}/{bundle_name(digest)}") + "?alt=media")

    def arrive(self) -> bool:
        """The start-up script runs on every boot. After a restart the job goes on from the bucket, on a new machine."""
        try:
            reply = self._call("GET", self._object(f"{self.prefix}/{REPORT_FILE}") + "?alt=media")
        except HTTPError as error:
            if error.code == 404:
                return True
            raise
        report = json.loads(reply.read_bytes())
        if report["state"] not in LAST_WORDS:
            self.announce(report | {"state": "restarted"})
        return False

    def put(self, digest: str, snapshot: Path) -> None:
        name = quote(f"{self.prefix}/{digest}", safe="")
        self._call("POST", f"{self.storage}/upload/storage/v1/b/{self.bucket}/o?uploadType=media&name={name}", snapshot)

    def discard(self, digest: str) -> None:
        with suppress(HTTPError):
            self._call("DELETE", self._object(f"{self.prefix}/{digest}"))

    def announce(self, report: dict[str, Any]) -> None:
        (self.folder / REPORT_FILE).write_text(json.dumps(report | {"zone": self.zone}), encoding="utf-8")
        self.put(REPORT_FILE, self.folder / REPORT_FILE)

    def leave(self) -> None:
        """Never powers off instead: a stopped machine loses its deadline, and its disk is billed for ever."""
        (self.folder / ENDED_FILE).touch()
        self._call("DELETE", self.instance)

    def _object(self, name: str) -> str:
        return f"{self.storage}/storage/v1/b/{self.bucket}/o/{quote(name, safe='')}"

    def _call(self, method: str, url: str, body: Path | None = None) -> Path:
        """The reply, in a file that the next call overwrites."""
        for pause in PAUSES_SECONDS:
            try:
                return self._call_once(method, url, body)
            except OSError as error:
                if isinstance(error, HTTPError) and error.code < 500 and error.code not in (408, 429):
                    raise
            time.sleep(pause)
        return self._call_once(method, url, body)

    def _call_once(self, method: str, url: str, body: Path | None) -> Path:
        token_url = f"{self.metadata}/computeMetadata/v1/instance/service-accounts/default/token"
        saved = self.folder / "reply"
        try:
            with urlopen(Request(token_url, headers={"Metadata-Flavor": "Google"}), timeout=TIMEOUT_SECONDS) as reply:
                headers = {"Authorization": f"Bearer {json.load(reply)['access_token']}"}
            if body:
                headers |= {"Content-Type": "application/octet-stream", "Content-Length": str(body.stat().st_size)}
            request = Request(url, _blocks(body) if body else None, headers, method=method)
            with urlopen(request, timeout=TIMEOUT_SECONDS) as reply, saved.open("wb") as file:
                shutil.copyfileobj(reply, file)
        except HTTPException as error:
            raise ConnectionError(repr(error)) from error
        return saved


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(lambda: stream.read(2**20), b"")
