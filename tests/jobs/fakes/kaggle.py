"""Kaggle's kernels, datasets and competitions."""

import csv
import io
import json
import re
from dataclasses import dataclass

from tests.jobs.fakes.machine import Machine
from tests.jobs.fakes.server import FakeService, Reply, as_json, refusal

USER, KEY, TOKEN = "tester", "dummy-key-of-the-tester", "dummy-access-token"
COMPETITION = "toy-competition"
PAGE_SIZE = 2


@dataclass
class Kernel:
    request: dict
    machine: Machine
    ending: tuple | None = None

    @property
    def output(self):
        return self.machine.folder / "kaggle" / "working"

    @property
    def status(self):
        if self.ending:
            return self.ending[0]
        if not self.machine.processes:
            return "QUEUED"
        return {None: "RUNNING", 0: "COMPLETE"}.get(self.machine.processes[0].poll(), "ERROR")

    def start(self):
        self.machine.run("python3", self.request["text"], self.output)

    def kill(self, status, message):
        self.machine.pull_the_plug()
        self.ending = status, message


def page_of(body, key, items):
    start = int(body.get("pageToken") or 0)
    return {
        key: items[start : start + PAGE_SIZE],
        "nextPageToken": str(start + PAGE_SIZE) * (start + PAGE_SIZE < len(items)),
    }


class FakeKaggle(FakeService):
    ROUTES = (
        (r"POST /v1/[\w.]+/(\w+)", "call"),
        (rf"GET /v1/kernels/logs/stream/{USER}/([\w-]+)", "log"),
        (r"PUT /blobs/(\d+)", "put"),
        (r"GET /output/([\w-]+)/([\w.]+)", "output"),
        (r"GET /competition\.zip", "competition_zip"),
    )

    def __init__(self, scratch):
        super().__init__()
        self.scratch, self.blobs, self.datasets = scratch, [], {}
        self.kernels, self.pushed, self.entries = {}, [], []
        self.starts = self.has_gpu = self.mounts = self.rules_accepted = True
        self.errors = {}
        """The error that a method answers with inside a reply of 200."""
        self.slots, self.gpu_hours_used, self.entries_a_day = 5, 0, 5
        self.archive, self.polls_before_score = b"", 2
        self.score = lambda total: total

    def close(self):
        for kernel in self.pushed:
            kernel.machine.pull_the_plug()
        super().close()

    @property
    def live(self):
        return [kernel for kernel in self.kernels.values() if kernel.status in ("QUEUED", "RUNNING")]

    def call(self, request, method):
        if request.headers.get("Authorization") not in (
            f"Bearer {TOKEN}",
            "Basic dGVzdGVyOmR1bW15LWtleS1vZi10aGUtdGVzdGVy",
        ):
            return refusal(401, "Unauthenticated")
        body = request.json
        if method in self.errors:
            return dict.fromkeys(["error", "errorMessage", "message"], self.errors[method])
        if body.get("competitionName", COMPETITION) != COMPETITION:
            return refusal(404, "Not found")
        if "competitionName" in body and not self.rules_accepted:
            return as_json({"code": 403, "message": "You must accept this competition's rules"})
        if "kernelSlug" in body and body["kernelSlug"] not in self.kernels:
            return refusal(403, "Permission 'kernels.get' was denied")
        return getattr(self, re.sub(r"(?<=.)([A-Z])", r"_\1", method).lower())(body)

    def introspect_token(self, body):
        return {"active": body["token"] == TOKEN, "username": USER}

    def get_accelerator_quota_statistics(self, body):
        gpu = {"timeUsed": f"{self.gpu_hours_used * 3600}s", "totalTimeAllowed": "108000s"}
        return {"gpuQuota": gpu, "quotaRefreshTime": "2027-01-09T00:00:00Z"}

    def start_blob_upload(self, body):
        self.blobs.append({"name": body.get("name")})
        return {"token": str(len(self.blobs) - 1), "createUrl": f"{self.url}/blobs/{len(self.blobs) - 1}"}

    start_submission_upload = start_blob_upload

    def put(self, request, number):
        assert "Authorization" not in request.headers
        self.blobs[int(number)]["content"] = request.body
        return {}

    def create_dataset(self, body):
        assert body["isPrivate"] and 6 <= len(body["slug"]) <= 50 and body["slug"] not in self.datasets
        blob = self.blobs[int(body["files"][0]["token"])]
        assert not blob["content"].startswith(b"PK") and not blob["name"].endswith(".zip"), "it would be unpacked"
        self.datasets[body["slug"]] = blob | {"polls": 0}
        return {"ref": f"{USER}/{body['slug']}", "status": "Ok"}

    def get_dataset_status(self, body):
        if not (dataset := self.datasets.get(body["datasetSlug"])):
            return refusal(403, "Permission 'datasets.get' was denied")
        dataset["polls"] += 1
        return {"status": "READY"} if dataset["polls"] > 1 else {}

    def save_kernel(self, body):
        name = body["slug"].removeprefix(f"{USER}/")
        assert name == body["newTitle"] and 5 <= len(name) <= 50 and body["isPrivate"] and len(body["text"]) < 10**6
        assert name not in self.kernels, "a second push would leave the first running"
        if len(self.live) >= self.slots:
            return {"error": f"Maximum batch GPU session count of {self.slots} reached."}
        kernel = self.kernels[name] = Kernel(body, Machine(self.scratch, name, has_gpu=self.has_gpu))
        self.pushed.append(kernel)
        kernel.output.mkdir(parents=True)
        invalid = []
        for source in body["datasetDataSources"]:
            dataset = self.datasets.get(source.removeprefix(f"{USER}/"), {})
            if self.mounts and dataset.get("polls", 0) > 1:
                (folder := kernel.output.parent / "input" / "datasets" / source).mkdir(parents=True)
                (folder / dataset["name"]).write_bytes(dataset["content"])
            else:
                invalid.append(source)
        if self.starts:
            kernel.start()
        return {"ref": body["slug"], "versionNumber": 1, "invalidDatasetSources": invalid}

    def get_kernel_session_status(self, body):
        kernel = self.kernels[body["kernelSlug"]]
        status = {} if kernel.status == "QUEUED" else {"status": kernel.status}
        return status | ({"failureMessage": kernel.ending[1]} if kernel.ending else {})

    def list_kernels(self, body):
        return {"kernels": [{"ref": f"{USER}/{name}"} for name in self.kernels]}

    def list_kernel_session_output(self, body):
        kernel = self.kernels[body["kernelSlug"]]
        names = [] if kernel in self.live else sorted(path.name for path in kernel.output.iterdir())
        files = [{"fileName": name, "url": f"{self.url}/output/{body['kernelSlug']}/{name}"} for name in names]
        return page_of(body, "files", files)

    def output(self, request, slug, name):
        return Reply((self.kernels[slug].output / name).read_bytes())

    def log(self, request, slug):
        kernel = self.kernels[slug]
        events = [
            {"stream_name": "stdout", "data": line} for line in kernel.machine.console.read_text().splitlines(True)
        ]
        if kernel not in self.live:
            return as_json(events)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return Reply(f": open\n\n{stream}".encode(), headers={"Content-Type": "text/event-stream"}, stays_open=True)

    def delete_kernel(self, body):
        self.kernels.pop(body["kernelSlug"]).machine.pull_the_plug()
        return {}

    def download_data_files(self, body):
        return Reply(b"", 302, {"Location": f"{self.url}/competition.zip"})

    def competition_zip(self, request):
        return Reply(self.archive)

    def get_submission_limits(self, body):
        left = self.entries_a_day - len(self.entries)
        return {"numAllowedNow": left} if left else {}

    def create_submission(self, body):
        text = self.blobs[int(body["blobFileTokens"])]["content"].decode()
        total = sum(len(row["path"].split(".")) for row in csv.DictReader(io.StringIO(text)) if row["path"])
        return {"ref": self.add_entry(self.score(total), body["submissionDescription"], self.polls_before_score, text)}

    def add_entry(self, score, description="from the web site", polls=0, text=""):
        """A score of None makes it an error."""
        entry = {
            "ref": 100 + len(self.entries),
            "score": score,
            "description": description,
            "polls": polls,
            "text": text,
        }
        self.entries.append(entry)
        return entry["ref"]

    def _describe(self, entry):
        described = {"ref": entry["ref"], "description": entry["description"]}
        if entry["polls"] > 0:
            return described
        if entry["score"] is None:
            return described | {"status": "ERROR", "errorDescription": "Evaluation raised an error"}
        return described | {"status": "COMPLETE", "publicScore": f"{entry['score']}.000"}

    def list_submissions(self, body):
        return page_of(body, "submissions", [self._describe(entry) for entry in reversed(self.entries)])

    def get_submission(self, body):
        entry = self.entries[body["ref"] - 100]
        entry["polls"] -= 1
        return refusal(404, "Not found") if entry["polls"] == 1 else self._describe(entry)

    def get_leaderboard(self, body):
        return {"submissions": [{"teamName": "first", "score": "3"}, {"teamName": "second", "score": "9"}]}
