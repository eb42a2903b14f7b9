"""Reads the server's routes and MCP tools in the form of the SDK's pin, for pinned.json.

To record additions: python -m tests.server.pinning
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.routing import iter_route_contexts

from helixmemory import HelixMemory
from helixmemory.server.app import operations
from tests.reliability.surface import REQUIRED, breaches
from tests.server.running import serving

PIN = Path(__file__).with_name("pinned.json")
PRIVATE = ("/ui", "/v1/dashboard/")


def read(served):
    return _routes(served.app) | _calls(served.memory) | _tools(served)


def _routes(app):
    return {
        f"{verb} {route.path}": {"is": "route"}
        for route in iter_route_contexts(app.routes)
        for verb in getattr(route, "methods", None) or ["POST"]
        if not route.path.startswith(PRIVATE)
    }


def _calls(memory):
    """Their results are the SDK's models, which are pinned with it."""
    return {
        f"{each.verb} {each.path}": {
            "is": f"{'a write' if each.terms.writes else 'a read'} for {each.terms.holder}",
            "takes": _takes(each.arguments.model_json_schema()),
        }
        for each in operations(memory)
    }


def _tools(served):
    question = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"accept": "application/json, text/event-stream"}
    answer = served.request(served.owner, "POST", "/mcp", accept, json=question).text
    return {
        f"tool {tool['name']}": {
            "is": "tool",
            "takes": _takes(tool["inputSchema"]),
            "has": list(tool.get("outputSchema", {}).get("properties", ())),
        }
        for tool in json.loads(answer[answer.index("{") :])["result"]["tools"]
    }


def _takes(schema):
    return {
        name: REQUIRED if name in schema.get("required", ()) else json.dumps(field.get("default"))
        for name, field in schema.get("properties", {}).items()
    }


def load():
    return json.loads(PIN.read_text(encoding="utf-8"))


def record(*, even_if_broken):
    with TemporaryDirectory() as home, serving(HelixMemory(home, embedder="none")) as served:
        surface = read(served)
    if not even_if_broken and (found := breaches(load(), surface)):
        sys.exit("\n".join([*found, "Nothing was recorded. To break a promise, add --break."]))
    lines = [f"{json.dumps(name)}: {json.dumps(shape)}" for name, shape in sorted(surface.items())]
    PIN.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record(even_if_broken=sys.argv[1:] == ["--break"])
