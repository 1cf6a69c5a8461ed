"""Where each service's own tools keep credentials. `rl` reads them from there, and stores none."""

import os
import sys
from pathlib import Path


def kaggle_folders() -> list[Path]:
    if named := os.environ.get("KAGGLE_CONFIG_DIR"):
        return [Path(named)]
    on_linux = [Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "kaggle")]
    return [Path.home() / ".kaggle", *(on_linux if sys.platform == "linux" else [])]


def google_file() -> Path:
    if named := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        return Path(named)
    home = Path(os.environ["APPDATA"]) if os.name == "nt" else Path.home() / ".config"
    return Path(os.environ.get("CLOUDSDK_CONFIG") or home / "gcloud", "application_default_credentials.json")
