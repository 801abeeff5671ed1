"""Runs the agent-reasoning package on the comparison's questions.

Usage: peer.py SVAMP.jsonl FOLDER/peer.jsonl

OLLAMA_HOST and REASONING_MODEL name the server and the model. Each reply is
appended as it comes, and a second run asks only what is missing. Grading is
left to the Go program beside this file, so that both sides get one grader.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import requests
from agent_reasoning.agents.consistency import ConsistencyAgent
from agent_reasoning.agents.cot import CoTAgent

# The questions are those of sets.go: the rows after FIRST, so many for each strategy.
FIRST = 100
PLAN = {"peer-cot": (CoTAgent, 60), "peer-consistency": (ConsistencyAgent, 15)}
AT_ONCE = 8

current = threading.local()
plain_lines = requests.Response.iter_lines


def counted_lines(response: requests.Response) -> Iterator[bytes]:
    """Passes a stream on, and keeps its last line, which has the token counts."""
    for line in plain_lines(response):
        if line and (chunk := json.loads(line)).get("done"):
            current.calls.append(chunk)
        yield line


def ask(strategy: str, row: dict[str, str]) -> dict[str, Any]:
    """Puts one question to one of the peer's agents, with its own defaults."""
    agent = PLAN[strategy][0](model=os.environ["REASONING_MODEL"])
    agent.client.base_url = os.environ["OLLAMA_HOST"]
    current.calls = []
    start = time.monotonic()
    events = list(agent.stream_structured(row["question"]))
    if not current.calls:
        raise RuntimeError(f"{agent.client.base_url} gave no reply")
    samples = {e.data.id: e.data.answer for e in events if e.event_type == "sample"}
    return {
        "strategy": strategy,
        "id": row["id"],
        "reply": events[-1].data,
        "votes": list(samples.values()),
        "calls": len(current.calls),
        "cut_off": sum(c.get("done_reason") == "length" for c in current.calls),
        "input_tokens": sum(c["prompt_eval_count"] for c in current.calls),
        "output_tokens": sum(c["eval_count"] for c in current.calls),
        "seconds": time.monotonic() - start,
    }


def read(path: Path) -> list[dict[str, str]]:
    """Reads JSON Lines; a file that is not there has none."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def main(questions: Path, replies: Path) -> None:
    """Asks whatever the file of replies lacks."""
    requests.Response.iter_lines = counted_lines  # type: ignore[assignment]
    done = {(r["strategy"], r["id"]) for r in read(replies)}
    with ThreadPoolExecutor(AT_ONCE) as pool, replies.open("a", encoding="utf-8") as out:
        jobs = [
            pool.submit(ask, strategy, {**row, "id": str(n)})
            for strategy, (_, count) in reversed(PLAN.items())
            for n, row in enumerate(read(questions)[FIRST : FIRST + count], FIRST + 1)
            if (strategy, str(n)) not in done
        ]
        for job in as_completed(jobs):
            print(json.dumps(job.result()), file=out, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
