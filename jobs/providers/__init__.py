"""The three kinds of machine. Each provider starts, polls, fetches and stops; `jobs.lifecycle` does the rest."""

import threading

from jobs.providers.provider import Provider
from jobs.targets import Target
from state.job_records import Attempt
from state.workspace import Workspace


class Providers:
    """One provider for each account, made when first needed. It is for one look: a provider may keep what it saw."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._made: dict[tuple[str, ...], Provider] = {}
        self._making = threading.Lock()

    def of(self, target: Target) -> Provider:
        account = target.provider, target.project, target.bucket
        with self._making:
            if account not in self._made:
                self._made[account] = _provider_class(target.provider)(self.workspace, target)
            return self._made[account]

    def of_attempt(self, attempt: Attempt) -> Provider:
        """A resumed job may have moved, so each attempt has its own target."""
        return self.of(Target(**attempt.target))


def _provider_class(name: str) -> type[Provider]:
    if name == "gcp":
        from jobs.providers.gcp import Gcp

        return Gcp
    if name == "kaggle":
        from jobs.providers.kaggle import Kernels

        return Kernels
    from jobs.providers.local import Local

    return Local
