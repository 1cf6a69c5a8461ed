"""Google Cloud's clients, with explicit credentials and a time limit on every call."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from jobs import network
from jobs.credentials import google_file
from jobs.targets import Target
from pipelines.errors import RefusedError

T = TypeVar("T")
ENDPOINT_VARIABLE = "RL_GCP_ENDPOINT"
"""Sends every request, the machines' own included, to one address, without credentials."""
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
SIGN_IN = "gcloud auth application-default login"


def address(host: str) -> str:
    return os.environ.get(ENDPOINT_VARIABLE) or host


def check_credentials() -> None:
    """Given no file, Google's library would spend seconds looking for a metadata server."""
    if not os.environ.get(ENDPOINT_VARIABLE) and not google_file().is_file():
        raise RefusedError(f"there are no Google Cloud credentials; run `{SIGN_IN}`")


def _diagnose(error: Exception) -> tuple[int | None, str] | None:
    import requests
    import urllib3
    from google.api_core.exceptions import GoogleAPICallError
    from google.auth.exceptions import RefreshError, TransportError
    from google.cloud.storage.exceptions import DataCorruption
    from google.protobuf.json_format import ParseError

    if isinstance(error, GoogleAPICallError):
        details = error.errors[0] if error.errors else None
        message = details.get("message", "") if isinstance(details, dict) else error.message
        return error.code and int(error.code), message
    if isinstance(error, RefreshError):
        return 401, f"the credentials have expired; run `{SIGN_IN}`"
    broken = requests.RequestException | urllib3.exceptions.HTTPError | TransportError
    garbled = DataCorruption | ParseError | json.JSONDecodeError | UnicodeDecodeError
    return (None, type(error).__name__) if isinstance(error, broken | garbled) else None


def call(method: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """The clients' own repeats are turned off: some go on for ten minutes."""
    return patiently(lambda: method(*arguments, **options, retry=None, timeout=network.TIMEOUT_SECONDS))


def patiently(action: Callable[[], T]) -> T:
    return network.patiently("Google Cloud", _diagnose, action)


def unless_missing(method: Callable[..., T], *arguments: Any, **options: Any) -> T | None:
    return network.unless_missing(lambda: call(method, *arguments, **options))


class GcpClients:
    """Each is made when first used: Compute Engine's takes over a second to import."""

    def __init__(self, target: Target) -> None:
        self.project, self.bucket_name = target.project, target.bucket_name

    @cached_property
    def credentials(self) -> Any:
        import google.auth
        from google.auth.credentials import AnonymousCredentials
        from google.auth.exceptions import DefaultCredentialsError

        check_credentials()
        if os.environ.get(ENDPOINT_VARIABLE):
            return AnonymousCredentials()
        try:
            return google.auth.default(scopes=[SCOPE])[0]
        except DefaultCredentialsError as error:
            raise RefusedError(f"{google_file()} holds no usable credentials; run `{SIGN_IN}`") from error

    @cached_property
    def session(self) -> Any:
        from google.auth.transport.requests import AuthorizedSession
        from requests.adapters import HTTPAdapter

        session = AuthorizedSession(self.credentials)
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(pool_maxsize=network.THREADS))
        return session

    @cached_property
    def bucket(self) -> Any:
        from google.cloud.storage import Client

        options = {"api_endpoint": address("https://storage.googleapis.com")}
        return Client(self.project, self.credentials, self.session, client_options=options).bucket(self.bucket_name)

    @cached_property
    def instances(self) -> Any:
        return self.compute("Instances")

    @cached_property
    def operations(self) -> Any:
        return self.compute("ZoneOperations")

    def compute(self, service: str) -> Any:
        check_credentials()
        from google.cloud import compute_v1

        options = {"api_endpoint": address("https://compute.googleapis.com")}
        return getattr(compute_v1, f"{service}Client")(credentials=self.credentials, client_options=options)
