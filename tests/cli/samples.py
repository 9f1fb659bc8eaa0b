"""Records for logs that a test writes itself."""

import json
from typing import Any

from support import RELEASED, Record

COVERAGE = {
    "calls": 500, "commands_exact": 90, "commands_coarse": 7, "commands_unjudged": 3, "mapped_bytes_exempt": 4096,
    "reasons": [{"text": "a descriptor index is not constant", "commands": 7},
                {"text": "descriptor buffers", "commands": 3}],
}


def side(role: str, text: str, **fields: Any) -> Record:
    frame = {"function": text, "file": f"{text}.cpp", "line": 1, "module": text}
    return {"role": role, "command": text, "thread": text, "labels": [text], "stack": [frame], **fields}


def recorded(role: str, command: str, file: str, submit: int = 7, queue: str = "graphics", **fields: Any) -> Record:
    return {"role": role, "command": command, "thread": "render", "thread_id": 11, "submit": submit, "queue": queue,
            "stack": [{"file": f"/src/{file}", "line": 40}], **fields}


def barrier(source: list[str], destination: list[str], **fields: Any) -> Record:
    return {"command": "vkCmdPipelineBarrier2", "source": source, "destination": destination, "is_barrier": True,
            **fields}


def barrier_hazard(*other_barriers: Record, rule: str = "barrier.read-after-write", read_in: int = 7) -> Record:
    return {
        "id": 1, "rule": rule, "severity": "error",
        "message": 'vkCmdDraw reads VkBuffer "particles" before the write of vkCmdDispatch is visible.',
        "why": "The barrier between them does not wait for the compute shader.", "fix": "Change the barrier:",
        "fix_code": "VkMemoryBarrier2 barrier = {\n    .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,\n};",
        "sides": [recorded("write", "vkCmdDispatch", "simulate.cpp"),
                  recorded("read", "vkCmdDraw", "particles.cpp", read_in),
                  recorded("barrier", "vkCmdPipelineBarrier2", "graph.cpp", detail="srcStageMask is TRANSFER.")],
        "ordering": {"missing": {"from": 0, "to": 1, "what": "barrier"}},
        "stage_steps": [{"command": "vkCmdDispatch", "source": ["COMPUTE_SHADER"], "side": 0}, *other_barriers,
                        barrier(["TRANSFER"], ["VERTEX_SHADER"], side=2),
                        {"command": "vkCmdDraw", "source": ["VERTEX_SHADER"], "side": 1}],
    }


def released_records(kind: str) -> list[Record]:
    records = map(json.loads, (RELEASED / "log.jsonl").read_text().splitlines())
    return [record for record in records if record["type"] == kind]
