"""Compute Engine, IAM and the metadata server, with Cloud Storage passed on to the emulator."""

import http.client
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from gcp_storage_emulator.server import create_server

from tests.jobs.fakes.machine import Machine
from tests.jobs.fakes.server import MACHINE_TOKEN, FakeService, Reply, Request, refusal

PROJECT, BUCKET = "fake-project", "fake-project-rl"
ACCOUNT = "1-compute@developer.gserviceaccount.com"
ROOT = f"/compute/v1/projects/{PROJECT}"
ZONE = rf"{ROOT}/zones/([\w-]+)"


@contextmanager
def storage_emulator():
    with create_server("127.0.0.1", 0, in_memory=True, default_bucket=BUCKET) as server:
        yield server


@dataclass
class Vm:
    zone: str
    request: dict
    machine: Machine
    status: str = "RUNNING"

    def script(self, key):
        return next(item["value"] for item in self.request["metadata"]["items"] if item["key"] == key)

    def boot(self):
        self.machine.run("bash", self.script("startup-script"))

    def describe(self):
        return self.request | {"zone": f"{ROOT}/zones/{self.zone}", "status": self.status, "creationTimestamp": "today"}


class FakeGcp(FakeService):
    ROUTES = (
        (rf"POST {ZONE}/instances", "insert"),
        (rf"GET {ZONE}/instances/([\w-]+)", "get"),
        (rf"DELETE {ZONE}/instances/([\w-]+)", "delete"),
        (rf"GET {ROOT}/aggregated/instances", "list_instances"),
        (rf"GET {ZONE}/operations/([\w-]+)", "get_operation"),
        (rf"GET {ZONE}/operations", "list_operations"),
        (rf"GET {ROOT}", "project"),
        (rf"GET {ROOT}/regions/([\w-]+)", "region"),
        (rf"POST /v1/projects/{PROJECT}:testIamPermissions", "your_permissions"),
        (rf"POST /v1/projects/{PROJECT}:getIamPolicy", "policy"),
        (r"GET /computeMetadata/v1/instance/service-accounts/default/token", "token"),
        (r"\w+ (?:/upload|/download)?/storage/v1/.*", "storage"),
    )

    def __init__(self, scratch, emulator):
        super().__init__()
        emulator.wipe(keep_buckets=True)
        self.scratch, self.storage_port = scratch, emulator._api._httpd.server_port
        self.vms, self.made, self.operations = {}, [], {}
        self.refusals = {}
        """The error code with which creation fails in a zone; `*` for all."""
        self.boots, self.page_size = True, 500
        self.account_roles, self.lacking_permissions = ["roles/editor"], []
        self.quotas = {"NVIDIA_L4_GPUS": 1, "N2_CPUS": 24, "GPUS_ALL_REGIONS": 1}

    def close(self):
        with self.lock:
            self.boots = False
        for vm in self.made:
            vm.machine.pull_the_plug()
        super().close()

    @property
    def vm(self):
        (only,) = self.vms.values()
        return only

    def insert(self, request, zone):
        body, name, operation = request.json, request.json["name"], f"operation-{request.query['requestId']}"
        assert re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", name)
        assert all(re.fullmatch(r"[-_a-z0-9]{1,63}", text) for pair in body["labels"].items() for text in pair)
        assert all(len(item["value"]) < 256 * 1024 for item in body["metadata"]["items"])
        assert body["machineType"].startswith(f"zones/{zone}/")
        assert 30 <= int(body["scheduling"]["maxRunDuration"]["seconds"]) <= 120 * 86400
        assert body["scheduling"]["instanceTerminationAction"] == "DELETE" and body["disks"][0]["autoDelete"]
        if operation not in self.operations:
            self._record(operation, "insert", zone, name)
            if code := self.refusals.get(zone) or self.refusals.get("*"):
                failure = {"error": {"errors": [{"code": code, "message": f"{code} in {zone}."}]}}
                self.operations[operation] |= failure | {"httpErrorStatusCode": 503, "httpErrorMessage": "UNAVAILABLE"}
            else:
                assert name not in self.vms, "a second machine of one name"
                machine = Machine(self.scratch, name, has_gpu=True)
                self.vms[name] = Vm(zone, body, machine)
                self.made.append(self.vms[name])
                if self.boots:
                    self.vms[name].boot()
        return {"name": operation, "status": "RUNNING"}

    def get(self, request, zone, name):
        return self.vms[name].describe() if name in self.vms else refusal(404, "not found")

    def delete(self, request, zone, name):
        if request.is_from_machine and "roles/editor" not in self.account_roles:
            return refusal(403, "compute.instances.delete is required")
        if name not in self.vms or self.vms[name].zone != zone:
            return refusal(404, "not found")
        threading.Thread(target=self.remove, args=[self.vms[name]], kwargs={"warned": self.boots}).start()
        return {"name": "operation-delete", "status": "RUNNING"}

    def remove(self, vm, *, warned, preempted=False):
        """A machine that is warned runs its shutdown script first."""
        with self.lock:
            if vm.status == "STOPPING":
                return
            vm.status, was_running = "STOPPING", any(process.poll() is None for process in vm.machine.processes)
            shutdown = warned and was_running and vm.machine.run("bash", vm.script("shutdown-script"))
        if shutdown:
            shutdown.wait()
        vm.machine.pull_the_plug()
        with self.lock:
            name = vm.request["name"]
            self._record(f"end-{name}", "compute.instances.preempted" if preempted else "delete", vm.zone, name)
            del self.vms[name]

    def report(self, vm, report):
        """Speaks for a machine that did not boot."""
        target = f"/upload/storage/v1/b/{BUCKET}/o?uploadType=media&name=rl/machines/{vm.request['name']}/report.json"
        with self.lock:
            self.storage(Request("POST", target, {}, json.dumps(report).encode()))

    def _record(self, operation, kind, zone, name):
        link = f"{ROOT}/zones/{zone}/instances/{name}"
        self.operations[operation] = {"name": operation, "status": "DONE", "operationType": kind, "targetLink": link}

    def _page(self, request, items):
        start = int(request.query.get("pageToken", 0))
        end = start + self.page_size
        return items[start:end], {"nextPageToken": str(end)} if end < len(items) else {}

    def list_instances(self, request):
        vms, token = self._page(request, list(self.vms.values()))
        zones = {vm.zone: [each.describe() for each in vms if each.zone == vm.zone] for vm in vms}
        return {"items": {f"zones/{zone}": {"instances": instances} for zone, instances in zones.items()}, **token}

    def get_operation(self, request, zone, name):
        return self.operations[name]

    def list_operations(self, request, zone):
        operations, token = self._page(
            request, [each for each in self.operations.values() if zone in each["targetLink"]]
        )
        return {"items": operations, **token}

    def project(self, request):
        return {"name": PROJECT, "defaultServiceAccount": ACCOUNT} | self.region(request, None)

    def region(self, request, region):
        return {"quotas": [{"metric": metric, "limit": limit, "usage": 0} for metric, limit in self.quotas.items()]}

    def your_permissions(self, request):
        return {"permissions": [name for name in request.json["permissions"] if name not in self.lacking_permissions]}

    def policy(self, request):
        return {"bindings": [{"role": role, "members": [f"serviceAccount:{ACCOUNT}"]} for role in self.account_roles]}

    def token(self, request):
        assert request.headers["Metadata-Flavor"] == "Google"
        return {"access_token": MACHINE_TOKEN}

    def storage(self, request):
        if request.is_from_machine and not self.account_roles:
            return refusal(403, "storage.objects.create is required")
        connection = http.client.HTTPConnection("127.0.0.1", self.storage_port)
        connection.request(request.method, request.target, request.body, dict(request.headers))
        with connection.getresponse() as reply:
            headers = {
                name: value for name, value in reply.getheaders() if name not in ("Content-Length", "Date", "Server")
            }
            return Reply(reply.read(), reply.status, headers)
