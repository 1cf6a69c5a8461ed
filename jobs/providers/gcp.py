"""Compute Engine machines, with a Cloud Storage bucket between them and us."""

import json
import math
import threading
import uuid
from collections.abc import Container
from pathlib import Path
from typing import Any

from jobs import network
from jobs.archive import bundle_path
from jobs.gcp_client import SCOPE, GcpClients, address, call, check_credentials, unless_missing
from jobs.network import ServiceError, UnreachableError
from jobs.providers.provider import (
    MARGIN_SECONDS,
    Machine,
    NoRoomError,
    Presence,
    Provider,
    Sighting,
    bootstrap,
    message,
)
from jobs.targets import Target
from jobs.worker.on_gcp import BUNDLES, ENDED_FILE, MACHINES
from jobs.worker.order import REPORT_FILE, STOP_FILE, Order, bundle_name
from pipelines.errors import RefusedError
from state.job_records import Attempt
from state.workspace import SETTINGS_FILE, Workspace

LABEL = "rl-job"
CREATION_SECONDS = 300
NO_CAPACITY = ("ZONE_RESOURCE_POOL_EXHAUSTED", "RESOURCE_POOL_EXHAUSTED", "RESOURCE_NOT_READY", "INTERNAL_ERROR")
TAKEN_AWAY = (
    "compute.instances.preempted",
    "compute.instances.hostError",
    "compute.instances.terminateOnHostMaintenance",
)
STATES: dict[str, Presence] = {
    "PROVISIONING": "coming",
    "STAGING": "coming",
    "TERMINATED": "halted",
    "STOPPED": "halted",
    "SUSPENDED": "halted",
}


class Gcp(Provider):
    def __init__(self, workspace: Workspace, target: Target) -> None:
        super().__init__(workspace, target)
        self.clients, self.project = GcpClients(target), target.project
        self._lock = threading.Lock()
        self._listed: list[Machine] | Exception | None = None
        self._uploaded: set[str] = set()

    def check_access(self) -> None:
        if not self.project:
            raise RefusedError(f"there is no Google Cloud project; in {SETTINGS_FILE}, set `project` under `gcp`")
        check_credentials()

    def request(self, order: Order, target: Target, zone: str | None = None) -> dict[str, Any]:
        zone = zone or target.zones[0]
        image_project, family = target.image.split("/")
        disk = {
            "source_image": f"projects/{image_project}/global/images/family/{family}",
            "disk_size_gb": target.disk_gb,
            "disk_type": f"zones/{zone}/diskTypes/{target.disk_type}",
        }
        scheduling = {
            "provisioning_model": "SPOT" if target.spot else "STANDARD",
            "on_host_maintenance": "TERMINATE",
            "automatic_restart": False,
            "max_run_duration": {"seconds": math.ceil(order.limit_seconds) + MARGIN_SECONDS},
            "instance_termination_action": "DELETE",
        }
        instance = {
            "name": order.machine,
            "machine_type": f"zones/{zone}/machineTypes/{target.machine}",
            "labels": {LABEL: order.job},
            "scheduling": scheduling,
            "disks": [{"boot": True, "auto_delete": True, "initialize_params": disk}],
            "network_interfaces": [
                {"network": f"global/networks/{target.network}", "access_configs": [{"name": "out"}]}
            ],
            "service_accounts": [{"email": target.service_account, "scopes": [SCOPE]}],
            "metadata": {"items": [{"key": key, "value": text} for key, text in self._scripts(order, zone).items()]},
        }
        # The same id for the same machine, so that a request repeated after a lost reply makes no second one.
        request_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{zone}/{order.machine}"))
        return {"project": self.project, "zone": zone, "request_id": request_id, "instance_resource": instance}

    def _scripts(self, order: Order, zone: str) -> dict[str, str]:
        instance = f"compute/v1/projects/{self.project}/zones/{zone}/instances/{order.machine}"
        place = {
            "zone": zone,
            "bucket": self.clients.bucket_name,
            "storage": address("https://storage.googleapis.com"),
            "instance": f"{address('https://compute.googleapis.com')}/{instance}",
            "metadata": address("http://metadata.google.internal"),
        }
        program = bootstrap(message(order, "gcp", **place))
        head = [
            "#!/bin/bash",
            f'folder="${{TMPDIR:-/tmp}}/{order.machine}"',
            'mkdir -p "$folder" && cd "$folder" || exit',
        ]
        startup = ['export HOME="${HOME:-/root}"', "python3 - <<'WORKER_END'", f"{program}WORKER_END"]
        shutdown = [f"touch {STOP_FILE}", f"until [ -e {ENDED_FILE} ] || ((SECONDS > 80)); do sleep 0.1; done"]
        return {
            "startup-script": "\n".join([*head, *startup, ""]),
            "shutdown-script": "\n".join([*head, *shutdown, ""]),
        }

    def start(self, order: Order, target: Target) -> str:
        self._upload(order)
        refusals = {}
        for zone in target.zones:
            if not (errors := self._create(order, target, zone)):
                return zone
            refusals[zone] = errors[0]
            if not errors[0][0].startswith((*NO_CAPACITY, "QUOTA_EXCEEDED", "NOT_OFFERED")):
                break
        if full := [zone for zone, (code, _) in refusals.items() if code.startswith(NO_CAPACITY)]:
            raise NoRoomError(f"no {target.machine} is free in {', '.join(full)}")
        if over_quota := [text for code, text in refusals.values() if code.startswith("QUOTA_EXCEEDED")]:
            if self._list():
                raise NoRoomError(f"other jobs are using the quota: {over_quota[0]}")
            raise RefusedError(f"{over_quota[0]} `rl doctor --target {target.name}` says how to raise the quota")
        raise RefusedError(f"Google Cloud made no machine in {zone}: {refusals[zone][1]}")

    def _upload(self, order: Order) -> None:
        with self._lock:
            for digest in set(order.bundles.values()) - self._uploaded:
                blob = self.clients.bucket.blob(f"{BUNDLES}/{bundle_name(digest)}")
                try:
                    if not call(blob.exists):
                        call(blob.upload_from_filename, str(bundle_path(self.workspace, digest)))
                except ServiceError as error:
                    advice = "`rl doctor` says how to mend it"
                    raise RefusedError(f"cannot write to gs://{self.clients.bucket_name}: {error}; {advice}") from error
                self._uploaded.add(digest)

    def _create(self, order: Order, target: Target, zone: str) -> list[tuple[str, str]]:
        """The code and message of each error. They come inside a reply of 200, once the operation has ended."""
        try:
            operation = call(self.clients.instances.insert_unary, self.request(order, target, zone))
        except ServiceError as error:
            if error.status == 409:
                return []
            if error.status == 400 and "does not exist in zone" in str(error):
                return [("NOT_OFFERED", str(error))]
            if error.status == 403 and "quota" in str(error).lower():
                return [("QUOTA_EXCEEDED", str(error))]
            raise
        for _ in network.polling(3, CREATION_SECONDS):
            if operation.status == operation.Status.DONE:
                return [(error.code, error.message) for error in operation.error.errors]
            try:
                operation = call(self.clients.operations.get, project=self.project, zone=zone, operation=operation.name)
            except ServiceError as error:
                raise UnreachableError(f"cannot tell whether the machine was made: {error}") from error
        raise UnreachableError("Google Cloud is still making the machine")

    def poll(self, attempt: Attempt) -> Sighting:
        machine = self._find(attempt.name, attempt.place)
        blob = self.clients.bucket.blob(f"{MACHINES}/{attempt.name}/{REPORT_FILE}")
        report = unless_missing(lambda **options: json.loads(blob.download_as_bytes(**options))) or {}
        if machine:
            return Sighting(STATES.get(machine.state, "up"), report, machine.place)
        zone = attempt.place or report.get("zone")
        if not zone or report.get("state") == "done":
            return Sighting("gone", report, zone)
        if self._was_taken_away(attempt.name, zone):
            return Sighting("gone", report, zone, "preempted")
        if not report:
            return Sighting(
                "gone", report, zone, "the machine ended without a report; `rl doctor` checks its permissions"
            )
        return Sighting("gone", report, zone, "the machine was stopped or deleted from outside, or by its deadline")

    def _find(self, name: str, zone: str | None) -> Machine | None:
        """One listing serves all jobs. It may miss a zone, so a machine counts as gone only when asked for by name."""
        if listed := [machine for machine in self._listing() if machine.name == name]:
            return listed[0]
        instance = zone and unless_missing(self.clients.instances.get, project=self.project, zone=zone, instance=name)
        return _machine(instance) if instance else None

    def _was_taken_away(self, name: str, zone: str) -> bool:
        """Preemption, a deadline and a deletion all leave no machine. Only the zone's operations tell them apart."""
        kinds = " OR ".join(f'(operationType = "{kind}")' for kind in TAKEN_AWAY)
        pages = self._pages(self.clients.operations.list, zone=zone, filter=kinds)
        return any(
            operation.operation_type in TAKEN_AWAY and operation.target_link.endswith(f"/{name}")
            for page in pages
            for operation in page.items
        )

    def fetch(self, attempt: Attempt, digest: str, destination: Path) -> None:
        blob = self.clients.bucket.blob(f"{MACHINES}/{attempt.name}/{digest}")
        unless_missing(blob.download_to_filename, str(destination), checksum=None)
        if not destination.exists():
            raise FileNotFoundError(blob.name)

    def stop(self, name: str, place: str | None) -> None:
        """Deleting runs the shutdown script, which gives the job time to save."""
        if (machine := self._find(name, place)) and machine.state != "STOPPING":
            unless_missing(self.clients.instances.delete_unary, project=self.project, zone=machine.place, instance=name)

    def strays(self, known: Container[str]) -> list[Machine]:
        return [machine for machine in self._listing() if machine.name not in known]

    def _listing(self) -> list[Machine]:
        with self._lock:
            if self._listed is None:
                try:
                    self._listed = self._list()
                except (OSError, RefusedError) as error:
                    self._listed = error  # or each job in turn would wait for the same failure
        if isinstance(self._listed, Exception):
            raise self._listed
        return self._listed

    def _list(self) -> list[Machine]:
        pages = self._pages(self.clients.instances.aggregated_list, filter=f"labels.{LABEL}:*")
        instances = [instance for page in pages for zone in page.items.values() for instance in zone.instances]
        return [_machine(instance) for instance in instances if LABEL in instance.labels]

    def _pages(self, method: Any, **request: Any) -> list[Any]:
        """The client's own paging would leave later pages outside our policy for errors."""
        pages = [call(method, request | {"project": self.project})]
        while token := pages[-1].next_page_token:
            pages.append(call(method, request | {"project": self.project, "page_token": token}))
        return pages


def _machine(instance: Any) -> Machine:
    return Machine(instance.name, instance.zone.rpartition("/")[2], instance.status, instance.creation_timestamp)
