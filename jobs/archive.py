"""Zip archives whose bytes depend only on the names and contents of their files."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from jobs.worker.order import bundle_name
from pipelines.files import replacing
from state.job_records import launches_folder
from state.workspace import Workspace

HEADER = b"rl bundle, format 1\n"
"""Zip readers skip it. Kaggle, which unpacks any zip that it recognises, must leave a bundle whole."""


def pack(files: Mapping[str, bytes], *, compress: bool = False) -> bytes:
    stream = io.BytesIO()
    stream.write(HEADER)
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            member.external_attr = (0o755 if content.startswith(b"#!") else 0o644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return stream.getvalue()


def digest(bundle: bytes) -> str:
    return hashlib.sha256(bundle).hexdigest()


def bundles_folder(workspace: Workspace) -> Path:
    return launches_folder(workspace) / "bundles"


def bundle_path(workspace: Workspace, bundle_digest: str) -> Path:
    return bundles_folder(workspace) / bundle_name(bundle_digest)


def store(workspace: Workspace, bundle: bytes) -> str:
    """Keeps the bundle, so that a job resumed next week runs the code that it was launched with."""
    path = bundle_path(workspace, name := digest(bundle))
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(bundle)
    return name
