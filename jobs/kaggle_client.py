"""A signed-in Kaggle client whose calls have a time limit.

It is `kagglesdk`, the layer under the `kaggle` package. That package itself contacts Kaggle when it is imported, waits
for ever on a dead connection, prints to standard output and hides several refusals.
"""

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import requests
from kagglesdk import KaggleClient, KaggleCredentials, KaggleEnv, get_access_token_from_env
from requests.adapters import HTTPAdapter

from jobs import network
from jobs.credentials import kaggle_folders
from pipelines.errors import RefusedError
from pipelines.files import replacing

T = TypeVar("T")
ENDPOINT_VARIABLE = "RL_KAGGLE_ENDPOINT"
SIGN_IN = "kaggle auth login"


def api_key() -> tuple[str, str] | None:
    """The user name and key, from where the `kaggle` command reads them."""
    if os.environ.get("KAGGLE_USERNAME") and os.environ.get("KAGGLE_KEY"):
        return os.environ["KAGGLE_USERNAME"], os.environ["KAGGLE_KEY"]
    for file in filter(Path.is_file, (folder / "kaggle.json" for folder in kaggle_folders())):
        try:
            stored = json.loads(file.read_bytes())
        except ValueError as error:
            raise RefusedError(f"{file} is not valid JSON; run `{SIGN_IN}`") from error
        if isinstance(stored, dict) and {"username", "key"} <= stored.keys():
            return stored["username"], stored["key"]
    return None


def check_credentials() -> None:
    if not (get_access_token_from_env()[0] or api_key() or KaggleCredentials.load(None)):
        raise RefusedError(f"there are no Kaggle credentials; run `{SIGN_IN}`")


class _TimedAdapter(HTTPAdapter):
    def send(self, request: Any, stream: bool = False, timeout: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().send(request, stream, timeout or network.TIMEOUT_SECONDS, *args, **kwargs)


def _timed(session: requests.Session) -> requests.Session:
    for scheme in ("http://", "https://"):
        session.mount(scheme, _TimedAdapter(pool_maxsize=network.THREADS))
    return session


def _diagnose(error: Exception) -> tuple[int | None, str] | None:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        try:
            body = error.response.json()
            body = body.get("error", body)
            status, message = body["code"], body["message"]
        except (ValueError, KeyError, AttributeError, TypeError):
            status, message = error.response.status_code, error.response.reason
        return status, f"{message}; run `{SIGN_IN}`" if status == 401 else message
    # Only the name of the error: its text may hold a signed address.
    return (None, type(error).__name__) if isinstance(error, requests.RequestException | json.JSONDecodeError) else None


def patiently(call: Callable[[], T]) -> T:
    return network.patiently("Kaggle", _diagnose, call)


def send(method: Callable[[Any], Any], **fields: Any) -> Any:
    """Calls one of the client's methods, once, with a request that has these fields."""
    request = get_type_hints(method)["request"]()
    for name, value in fields.items():
        setattr(request, name, value)
    try:
        return method(request)
    except KeyError as error:
        raise network.UnreachableError(f"Kaggle answered {error}, which is new to kagglesdk; upgrade that") from error


def ask(method: Callable[[Any], Any], **fields: Any) -> Any:
    """`send`, for a call that is safe to repeat."""
    return patiently(lambda: send(method, **fields))


def pages(method: Callable[[Any], Any], **fields: Any) -> Iterator[Any]:
    yield (page := ask(method, **fields))
    while page.next_page_token:
        yield (page := ask(method, **fields, page_token=page.next_page_token))


def once(act: Callable[[], T], find: Callable[[], T | None]) -> T:
    """For a call that must not be repeated: after a lost reply, `find` looks for its effect before another try."""
    tried = False

    def act_unless_done() -> T:
        nonlocal tried
        if tried and (found := find()) is not None:
            return found
        tried = True
        return act()

    return patiently(act_unless_done)


def save(response: requests.Response, path: Path) -> None:
    with response, replacing(path) as scratch, scratch.open("wb") as file:
        response.raise_for_status()
        file.writelines(response.iter_content(2**20))


class Kaggle:
    def __init__(self) -> None:
        check_credentials()
        self._token, self._key = get_access_token_from_env()[0], api_key()
        if not self._token and not self._key:
            self._token = patiently(KaggleCredentials.load(self._connect()).get_access_token)
        client = self._connect()
        self.competitions = client.competitions.competition_api_client
        self.kernels = client.kernels.kernels_api_client
        self.datasets = client.datasets.dataset_api_client
        self.blobs = client.blobs.blob_api_client
        self._oauth, self._http = client.security.oauth_client, client.http_client()
        self._anonymous = _timed(requests.Session())

    def _connect(self) -> KaggleClient:
        username, key = self._key or (None, None)
        client = KaggleClient(KaggleEnv.PROD, username=username, password=key, api_token=self._token)
        # The client has no setting for its address or for a time limit.
        http = client.http_client()
        http._endpoint = os.environ.get(ENDPOINT_VARIABLE) or http._endpoint
        http._init_session()
        _timed(http._session)
        return client

    @cached_property
    def username(self) -> str:
        if not self._token and self._key:
            return self._key[0]
        reply = ask(self._oauth.introspect_token, token=self._token)
        if not reply.active:
            raise RefusedError(f"the Kaggle token has expired; run `{SIGN_IN}`")
        return reply.username

    def get(self, path: str) -> requests.Response:
        """For the one route that the client lacks."""
        return self._http._session.get(f"{self._http._endpoint}/v1/{path}", stream=True)

    def upload(self, path: Path, url: str) -> None:
        """`url` is signed, and gets no credentials."""

        def put() -> None:
            with path.open("rb") as file:
                self._anonymous.put(url, data=file).raise_for_status()

        patiently(put)

    def download(self, url: str, path: Path) -> None:
        patiently(lambda: save(self._anonymous.get(url, stream=True), path))

    def download_json(self, url: str) -> Any:
        def get() -> Any:
            response = self._anonymous.get(url)
            response.raise_for_status()
            return response.json()

        return patiently(get)
