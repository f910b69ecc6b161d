"""Asks trueforge-bridge before each tool call. It needs only Python's standard library."""

import json
import os
import pathlib
import sys
import time
import urllib.error
import urllib.request
import uuid

WAIT_MS = 25_000


class Refused(Exception):
    """The call must not run. The message is for the model."""


def post(path, body, default=None):
    request = urllib.request.Request(
        os.environ["BRIDGE_URL"].rstrip("/") + path,
        data=json.dumps(body, default=default).encode(),
        headers={
            "Authorization": "Bearer " + os.environ["BRIDGE_AGENT_KEY"],
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request, timeout=WAIT_MS / 1000 + 15) as reply:
        return json.load(reply)


def run_governed(session_id, tool, **arguments):
    """Runs the tool if the bridge allows it. A held call waits here until a person decides."""
    call = {"session_id": session_id, "call_id": str(uuid.uuid4())}
    question = {**call, "tool": tool.__name__, "input": arguments}
    try:
        verdict = post("/api/decide", question)
        if verdict["decision"] == "hold":
            print("Waiting for: trueforge-bridge holds approve", verdict["hold_id"], file=sys.stderr)
        while verdict["decision"] == "hold":
            time.sleep(0.5)  # A bridge that is stopping answers at once.
            verdict = post("/api/decide", {**question, "wait_ms": WAIT_MS})
    except urllib.error.HTTPError as error:
        raise Refused(f"The bridge answered {error.code}: {error.read().decode()}") from error
    except OSError as error:
        raise Refused(f"The bridge cannot be reached: {error}") from error
    if verdict["decision"] != "allow":
        raise Refused(verdict["message"])

    outcome = {"ok": False}
    try:
        result = tool(**arguments)
        outcome = {"result": result}
        return result
    finally:
        try:
            post("/api/outcome", {**call, **outcome}, default=str)  # A result need not be JSON.
        except OSError:
            pass  # The call still counts. It only cannot be another's prerequisite.


def shell(command):
    return f"ran {command}"


def publish_site(site):
    return pathlib.PurePosixPath("published", site)


if __name__ == "__main__":
    for tool, arguments in [
        (shell, {"command": "ls"}),
        (shell, {"command": "rm -rf data"}),
        (publish_site, {"site": "docs"}),
    ]:
        try:
            print(run_governed("python-example", tool, **arguments))
        except Refused as refusal:
            print(refusal)
