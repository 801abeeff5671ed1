"""Puts the comparison's questions to DSPy or to agent-reasoning.

Usage: peers.py QUESTIONS STRATEGY COUNT

QUESTIONS is the file that compare writes for a set, such as FOLDER/questions-baseline.jsonl.
STRATEGY is a key of STRATEGIES below, and gets the first COUNT questions. dspy-program needs
DSPy 3.4, the last with ProgramOfThought, and runs the model's Python with no sandbox.
dspy-react calls the set's tools through the built compare command, which COMPARE names.

OPENAI_BASE_URL and REASONING_MODEL name the server and the model. AT_ONCE is the number of calls
at a time, and MAX_TOKENS the limit of a reply. Each reply is appended to FOLDER/peers.jsonl as it
comes, and a second run asks only what is missing. compare grades them, so all sides get one grader.
"""

import json
import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dspy
import openai
from agent_reasoning.agents.consistency import ConsistencyAgent
from agent_reasoning.agents.cot import CoTAgent

AT_ONCE = int(os.environ.get("AT_ONCE", "16"))
MAX_TOKENS = int(os.environ.get("MAX_TOKENS", "2048"))
SAMPLES = 5
TIMEOUT_SECONDS = 7200
PROGRAM_SECONDS = 60
TOOL_ROUNDS = 10
# How ProgramOfThought and ReAct say that they have no answer.
GAVE_UP = ("Max hops reached", "ReAct failed to produce final outputs")

Row = dict[str, Any]  # a line of QUESTIONS

# By default ChainOfThought asks a model that does not think for a short plan, and not for its working.
WITH_PLAN = dspy.ChainOfThought("question -> answer")
WITH_WORKING = dspy.ChainOfThought("question -> answer", rationale_field_type=str)


@dataclass
class Call:
    """Is one call to the model."""

    completion: str
    input_tokens: int
    output_tokens: int


@dataclass
class Reply:
    """Is what a library has made of one question."""

    text: str
    calls: list[Call]
    awaited: int  # the output tokens that came one after another
    answers: list[str]  # those among which a vote chose


class ToolCallingLM(dspy.LM):  # type: ignore[misc]
    """Says that it takes tools, which DSPy cannot look up for a local model."""

    supports_function_calling = True


class NoThinkingAdapter(dspy.ChatAdapter):  # type: ignore[misc]
    """Keeps thinking off. ReAct unsets the effort for its last call, and the model would think until it is cut off."""

    def __call__(self, lm: dspy.LM, lm_kwargs: dict[str, Any], *rest: object, **named: object) -> object:
        return super().__call__(lm, lm_kwargs | {"reasoning_effort": "none"}, *rest, **named)


def dspy_chain(program: dspy.Module, question: str, temperature: float, rollout: int | None = None) -> tuple[Any, list[Call]]:
    """Returns the program's prediction, or None if DSPy cannot read it, and its calls."""
    model = ToolCallingLM(
        "openai/" + os.environ["REASONING_MODEL"],
        model_type="chat",
        api_base=os.environ["OPENAI_BASE_URL"],
        api_key="none",
        temperature=temperature,
        max_tokens=MAX_TOKENS,
        reasoning_effort="none",
        timeout=TIMEOUT_SECONDS,
        cache=False,
        seed=rollout,
    )
    with dspy.context(lm=model):
        try:
            prediction = program(question=question)
        except (dspy.AdapterParseError, dspy.ContextWindowExceededError):
            prediction = None
        except (RuntimeError, ValueError) as error:
            if not str(error).startswith(GAVE_UP):
                raise
            prediction = None
    calls = []
    for entry in model.history:
        usage = entry["usage"]
        calls.append(Call(str(entry["outputs"][0]), usage["prompt_tokens"], usage["completion_tokens"]))
    return prediction, calls


def tokens_written(calls: list[Call]) -> int:
    """Returns the sum of the output tokens."""
    return sum(call.output_tokens for call in calls)


def ask_dspy(program: dspy.Module, samples: int, row: Row) -> Reply:
    """Asks for one chain at temperature 0, or for the majority of several at DSPy's 0.7."""
    question = row["question"]
    if samples == 1:
        chains = [dspy_chain(program, question, 0.0)]
    else:
        # With n=5 in one request, one unreadable sample would lose all five.
        chains = [dspy_chain(program, question, 0.7, rollout) for rollout in range(1, samples + 1)]
    predictions = [prediction for prediction, _ in chains if prediction is not None and "answer" in prediction]
    return Reply(
        # The field may hold a whole solution, and a label would make the grader take its first line.
        text=dspy.majority(predictions, field="answer").answer if predictions else "",
        calls=[call for _, calls in chains for call in calls],
        awaited=max(tokens_written(calls) for _, calls in chains),
        answers=[prediction.answer for prediction in predictions],
    )


def ask_dspy_program(row: Row) -> Reply:
    """Asks ProgramOfThought, with a local Python behind it."""
    python = partial(dspy.LocalInterpreter, execution_timeout=PROGRAM_SECONDS)
    return ask_dspy(dspy.ProgramOfThought("question -> answer", interpreter_factory=python), 1, row)


def call_tool(name: str, /, **arguments: object) -> str:
    """Returns what one of the Go tools answers, or its error."""
    command = [os.environ["COMPARE"], "-call", name, json.dumps(arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout


def ask_dspy_react(native: bool, row: Row) -> Reply:
    """Asks ReAct, with the tools of the question in the prompt, or as native tools."""
    tools = [
        dspy.Tool(partial(call_tool, t["name"]), t["name"], t["description"], t["parameters"]["properties"])
        for t in row["tools"]
    ]
    with dspy.context(adapter=NoThinkingAdapter(use_native_function_calling=native)):
        return ask_dspy(dspy.ReAct("question -> answer", tools, max_iters=TOOL_ROUNDS), 1, row)


class ChatClient:
    """Stands in for the client of agent-reasoning, which speaks only Ollama's protocol. It has the same defaults."""

    def __init__(self) -> None:
        self.server = openai.OpenAI(api_key="none", timeout=TIMEOUT_SECONDS)
        self.calls: list[Call] = []

    def generate(self, prompt: str, temperature: float = 0.7, stream: bool = True) -> Iterator[str]:
        """Yields the reply in one piece, whatever stream says."""
        response = self.server.chat.completions.create(
            model=os.environ["REASONING_MODEL"],
            messages=[{"role": "user", "content": prompt}],
            temperature=temperature,
            top_p=0.9,
            max_tokens=MAX_TOKENS,
            reasoning_effort="none",
            extra_body={"top_k": 40},
        )
        if response.usage is None:
            raise ValueError("the server does not count tokens")
        completion = response.choices[0].message.content or ""
        self.calls.append(Call(completion, response.usage.prompt_tokens, response.usage.completion_tokens))
        yield completion


def ask_agent(kind: type[CoTAgent | ConsistencyAgent], prefix: str, row: Row) -> Reply:
    """Asks one of the agents of agent-reasoning, whose calls come one after another."""
    client = ChatClient()
    agent = kind()
    agent.client = client
    events = list(agent.stream_structured(row["question"]))
    answers = {event.data.id: event.data.answer for event in events if event.event_type == "sample"}
    return Reply(
        text=prefix + events[-1].data,
        calls=client.calls,
        awaited=tokens_written(client.calls),
        answers=list(answers.values()),
    )


STRATEGIES: dict[str, Callable[[Row], Reply]] = {
    "dspy-plan": partial(ask_dspy, WITH_PLAN, 1),
    "dspy-cot": partial(ask_dspy, WITH_WORKING, 1),
    "dspy-vote": partial(ask_dspy, WITH_WORKING, SAMPLES),
    "dspy-program": ask_dspy_program,
    "dspy-react": partial(ask_dspy_react, False),
    "dspy-react-native": partial(ask_dspy_react, True),
    "agent-reasoning-cot": partial(ask_agent, CoTAgent, ""),
    "agent-reasoning-vote": partial(ask_agent, ConsistencyAgent, "Final answer: "),
}


def ask(strategy: str, row: Row) -> dict[str, Any]:
    """Returns a line of peers.jsonl."""
    reply = STRATEGIES[strategy](row)
    usage = {
        "calls": len(reply.calls),
        "input_tokens": sum(call.input_tokens for call in reply.calls),
        "output_tokens": tokens_written(reply.calls),
    }
    return {
        "strategy": strategy,
        "id": row["id"],
        "reply": reply.text,
        "answers": reply.answers,
        "completions": [call.completion for call in reply.calls],
        "usage": usage,
        "awaited": reply.awaited,
    }


def read_lines(path: Path) -> list[Row]:
    """Reads JSON Lines."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main(questions: Path, strategy: str, count: int) -> None:
    """Asks whatever the file of replies lacks."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # or DSPy would download a list of prices
    path = questions.parent / "peers.jsonl"
    path.touch()
    done = {reply["id"] for reply in read_lines(path) if reply["strategy"] == strategy}
    rows = [row for row in read_lines(questions)[:count] if row["id"] not in done]
    with ThreadPoolExecutor(AT_ONCE) as pool, path.open("a", encoding="utf-8") as out:
        jobs = [pool.submit(ask, strategy, row) for row in rows]
        for job in as_completed(jobs):
            if error := job.exception():  # the other replies are still worth keeping
                traceback.print_exception(error)
            else:
                print(json.dumps(job.result()), file=out, flush=True)
    if any(job.exception() for job in jobs):
        sys.exit("some questions failed, as shown above; a second run asks them again")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in STRATEGIES:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
