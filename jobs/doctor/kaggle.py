"""A Kaggle account."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from jobs.doctor.findings import Finding, absent
from jobs.kaggle_client import SIGN_IN, Kaggle, ask, check_credentials
from jobs.kaggle_competition import KaggleCompetition
from jobs.network import ServiceError
from pipelines.errors import RefusedError


def check_kaggle(slugs: list[str], accelerator: str | None) -> Iterator[Finding]:
    """`accelerator` is that of the target asked about, if one was. Without credentials, nothing is contacted."""
    try:
        check_credentials()
    except RefusedError as error:
        is_needed = bool(slugs) or accelerator is not None
        yield Finding("kaggle credentials", absent(is_needed), str(error).partition(";")[0], SIGN_IN)
        return
    try:
        kaggle = Kaggle()
        quotas = ask(kaggle.kernels.get_accelerator_quota_statistics)
        yield Finding("kaggle credentials", "ok", kaggle.username)
    except RefusedError as error:
        yield Finding("kaggle credentials", "missing", str(error).partition(";")[0], SIGN_IN)
        return
    for kind, quota in ("gpu", quotas.gpu_quota), ("tpu", quotas.tpu_quota):
        yield _quota(f"kaggle {kind} quota", quota, quotas.quota_refresh_time, is_needed=kind == accelerator)
    for slug in slugs:
        competition = KaggleCompetition(slug)
        try:
            yield Finding(competition.slug, "ok", f"{competition.entries_left_today()} submissions left today")
        except ServiceError as error:
            yield Finding(competition.slug, "missing", str(error), f"accept the rules at {competition.page}/rules")


def _quota(check: str, quota: Any, refreshed: datetime, *, is_needed: bool) -> Finding:
    allowed = (quota and quota.total_time_allowed) or timedelta()
    used = (quota and quota.time_used) or timedelta()
    if allowed > used:
        return Finding(check, "ok", f"{(allowed - used) / timedelta(hours=1):.1f} h left this week")
    fix = f"wait until {refreshed} UTC" if allowed else "verify your phone at https://www.kaggle.com/settings"
    return Finding(check, absent(is_needed), "no time left this week", fix)
