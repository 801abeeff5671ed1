"""Calls a gateway with the official Python clients, and prints what they got as JSON.

Usage: clients.py URL MODEL QUESTION
"""

import json
import sys

import ollama
import openai
from pydantic import BaseModel


class Count(BaseModel):
    """A reply in a format."""

    eggs: int


def main(url: str, model: str, question: str) -> None:
    """Asks with each client: whole, as a stream, and for a Count."""
    replies: list[tuple[str, str | None]] = []

    chats = openai.OpenAI(base_url=url + "/v1", api_key="unused")
    asked: list[openai.types.chat.ChatCompletionMessageParam] = [{"role": "user", "content": question}]
    message = chats.chat.completions.create(model=model, messages=asked).choices[0].message
    replies.append((getattr(message, "reasoning_content", ""), message.content))
    deltas = [c.choices[0].delta for c in chats.chat.completions.create(model=model, messages=asked, stream=True)]
    replies.append(("".join(getattr(d, "reasoning_content", "") for d in deltas), "".join(d.content or "" for d in deltas)))
    parsed = chats.chat.completions.parse(model=model, messages=asked, response_format=Count).choices[0].message.parsed

    local = ollama.Client(host=url)
    turns = [ollama.Message(role="user", content=question)]
    reply = local.chat(model, turns).message
    replies.append((reply.thinking or "", reply.content))
    pieces = list(local.generate(model, question, stream=True))
    replies.append(("".join(p.thinking or "" for p in pieces), "".join(p.response or "" for p in pieces)))
    formatted = local.chat(model, turns, format=Count.model_json_schema()).message.content

    models = [[m.id for m in chats.models.list()], [m.model for m in local.list().models]]
    eggs = [parsed and parsed.eggs, Count.model_validate_json(formatted or "").eggs]
    print(json.dumps({"replies": replies, "models": models, "eggs": eggs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
