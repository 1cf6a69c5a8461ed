"""A Google Cloud project: your permissions, the bucket, the machines' own permissions, and quota."""

import shlex
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from jobs import network
from jobs.doctor.findings import Finding, absent
from jobs.gcp_client import SIGN_IN, GcpClients, address, call, patiently, unless_missing
from jobs.network import ServiceError
from jobs.targets import Target
from pipelines.errors import RefusedError
from state.workspace import SETTINGS_FILE

COMPUTE_ROLE, STORAGE_ROLE = "roles/compute.instanceAdmin.v1", "roles/storage.objectAdmin"
YOUR_PERMISSIONS = {
    **{f"compute.instances.{verb}": COMPUTE_ROLE for verb in ("create", "delete", "get", "list", "setMetadata")},
    "compute.zoneOperations.list": COMPUTE_ROLE,
    "iam.serviceAccounts.actAs": "roles/iam.serviceAccountUser",
}
BUCKET_PERMISSIONS = ["storage.objects.create", "storage.objects.get"]
WIDER_ROLES = {
    COMPUTE_ROLE: {"roles/owner", "roles/editor", "roles/compute.admin", "roles/compute.instanceAdmin"},
    STORAGE_ROLE: {"roles/owner", "roles/editor", "roles/storage.admin", "roles/storage.objectUser"},
}


def check_gcp(targets: list[Target], *, is_needed: bool) -> Iterator[Finding]:
    """`targets` share an account. Unless the workspace names a project, nothing is contacted."""
    if not targets[0].project:
        fix = f"in {SETTINGS_FILE}, set `project` under `gcp`"
        yield Finding("gcp project", absent(is_needed), "none is named", fix)
        return
    yield from _Project(targets[0]).check(targets, is_needed)


class _Project:
    def __init__(self, account: Target) -> None:
        self.account, self.clients = account, GcpClients(account)
        self.name, self.bucket = shlex.quote(account.project), shlex.quote(f"gs://{account.bucket_name}")
        self._regions: dict[str, dict[str, float]] = {}

    def check(self, targets: list[Target], is_needed: bool) -> Iterator[Finding]:
        try:
            yield Finding("gcp project", "ok", self.project.name)
        except RefusedError as error:
            status = error.status if isinstance(error, ServiceError) else 401
            cause = str(error).partition("; run")[0]
            if status == 401:
                yield Finding("gcp credentials", "missing", cause, SIGN_IN)
            else:
                fix = self._enable("compute") if status == 403 else "gcloud projects list"
                yield Finding("gcp project", "missing", cause, fix)
            return
        yield from self._tried("gcp permissions", self._your_permissions)
        yield from self._tried("gcp bucket", self._bucket)
        yield from self._tried("gcp service account", self._machines_permissions)
        for target in targets:
            yield from self._tried(f"{target.name} quota", self._quota, target, is_needed)

    def _tried(self, check: str, run: Callable[..., Iterator[Finding]], *arguments: Any) -> Iterator[Finding]:
        try:
            yield from run(check, *arguments)
        except ServiceError as error:
            fix = self._enable("cloudresourcemanager") if "cloudresourcemanager" in str(error) else ""
            yield Finding(check, "unknown", str(error), fix)

    def _enable(self, service: str) -> str:
        return f"gcloud services enable {service}.googleapis.com --project {self.name}"

    @cached_property
    def project(self) -> Any:
        return call(self.clients.compute("Projects").get, project=self.account.project)

    def _ask_iam(self, method: str, body: dict[str, Any]) -> dict[str, Any]:
        from google.api_core.exceptions import from_http_response

        def post() -> dict[str, Any]:
            host = address("https://cloudresourcemanager.googleapis.com")
            url = f"{host}/v1/projects/{self.account.project}:{method}"
            response = self.clients.session.post(url, json=body, timeout=network.TIMEOUT_SECONDS)
            if not response.ok:
                raise from_http_response(response)
            return response.json()

        return patiently(post)

    def _grant(self, role: str, member: str) -> str:
        on = (
            f"storage buckets add-iam-policy-binding {self.bucket}"
            if role == STORAGE_ROLE
            else f"projects add-iam-policy-binding {self.name}"
        )
        return f"gcloud {on} --member={member} --role={role}"

    def _your_permissions(self, check: str) -> Iterator[Finding]:
        held = self._ask_iam("testIamPermissions", {"permissions": [*YOUR_PERMISSIONS]}).get("permissions", [])
        lacking = [permission for permission in YOUR_PERMISSIONS if permission not in held]
        for role in dict.fromkeys(YOUR_PERMISSIONS[permission] for permission in lacking):
            names = ", ".join(permission for permission in lacking if YOUR_PERMISSIONS[permission] == role)
            yield Finding(check, "missing", f"you lack {names}", self._grant(role, "user:YOUR_ADDRESS"))
        if not lacking:
            yield Finding(check, "ok", "you may make and delete machines")

    def _bucket(self, check: str) -> Iterator[Finding]:
        held = unless_missing(self.clients.bucket.test_iam_permissions, BUCKET_PERMISSIONS)
        if held is None:
            region = self.account.zones[0].rpartition("-")[0]
            fix = f"gcloud storage buckets create {self.bucket} --project {self.name} --location {region}"
            yield Finding(check, "missing", f"there is no {self.bucket}", fix)
        elif lacking := [permission for permission in BUCKET_PERMISSIONS if permission not in held]:
            yield Finding(
                check, "missing", f"you lack {', '.join(lacking)}", self._grant(STORAGE_ROLE, "user:YOUR_ADDRESS")
            )
        else:
            yield Finding(check, "ok", self.bucket)

    def _machines_permissions(self, check: str) -> Iterator[Finding]:
        email = self.account.service_account
        member = f"serviceAccount:{self.project.default_service_account if email == 'default' else email}"
        bindings = self._ask_iam("getIamPolicy", {}).get("bindings", [])
        if policy := unless_missing(self.clients.bucket.get_iam_policy, requested_policy_version=3):
            bindings += [binding for binding in policy.bindings if binding["role"].startswith("roles/storage")]
        roles = {binding["role"] for binding in bindings if member in binding["members"]}
        duties = {STORAGE_ROLE: "send results to the bucket", COMPUTE_ROLE: "delete themselves"}
        lacking = [role for role in duties if not roles & {role, *WIDER_ROLES[role]}]
        for role in lacking:
            yield Finding(check, "missing", f"machines cannot {duties[role]}", self._grant(role, shlex.quote(member)))
        if not lacking:
            yield Finding(check, "ok", member.partition(":")[2])

    def _quota(self, check: str, target: Target, is_needed: bool) -> Iterator[Finding]:
        page = f"https://console.cloud.google.com/iam-admin/quotas?project={self.account.project}"
        if not target.quota:
            yield Finding(check, "unknown", "Compute Engine's API does not show it", f"look at {page}")
            return
        regions = list(dict.fromkeys(zone.rpartition("-")[0] for zone in target.zones))
        roomy = [region for region in regions if self._has_room(target, self._region(region))]
        if target.accelerator == "gpu" and _free(self.project.quotas).get("GPUS_ALL_REGIONS", 1) < 1:
            lack = "no GPUS_ALL_REGIONS is free in the project"
        elif roomy:
            yield Finding(check, "ok", ", ".join(roomy))
            return
        else:
            metrics = ", ".join(f"{name} of {amount}" for name, amount in target.quota.items())
            lack = f"no {metrics} is free in {' or '.join(regions)}"
        yield Finding(check, absent(is_needed), lack, f"ask for it at {page}")

    def _has_room(self, target: Target, free: dict[str, float]) -> bool:
        """Spot machines use the ordinary quota unless the project has a preemptible one."""
        return all(
            max(free.get(metric, 0), free.get(f"PREEMPTIBLE_{metric}", 0) * target.spot) >= amount
            for metric, amount in target.quota.items()
        )

    def _region(self, region: str) -> dict[str, float]:
        if region not in self._regions:
            reply = call(self.clients.compute("Regions").get, project=self.account.project, region=region)
            self._regions[region] = _free(reply.quotas)
        return self._regions[region]


def _free(quotas: Any) -> dict[str, float]:
    return {quota.metric: quota.limit - quota.usage for quota in quotas}
