"""Calls a gateway with the official Python clients, and prints what they got as JSON.

Usage: clients.py URL MODEL QUESTION
"""

import json
import sys
from dataclasses import asdict, dataclass, field

import anthropic
import ollama
import openai
from pydantic import BaseModel


class Count(BaseModel):
    """A reply in a format."""

    eggs: int


@dataclass
class Got:
    """What the clients got. Each asks whole, as a stream, and for a Count."""

    replies: list[tuple[str, str | None]] = field(default_factory=list)  # the thinking and the text
    models: list[list[str | None]] = field(default_factory=list)
    eggs: list[int | None] = field(default_factory=list)


def ask_for_completions(got: Got, url: str, model: str, question: str) -> None:
    """Uses OpenAI's chat completions."""
    client = openai.OpenAI(base_url=url + "/v1", api_key="unused")
    asked: list[openai.types.chat.ChatCompletionMessageParam] = [{"role": "user", "content": question}]
    message = client.chat.completions.create(model=model, messages=asked).choices[0].message
    got.replies.append((getattr(message, "reasoning_content", ""), message.content))
    deltas = [c.choices[0].delta for c in client.chat.completions.create(model=model, messages=asked, stream=True)]
    thinking = "".join(getattr(d, "reasoning_content", "") for d in deltas)
    got.replies.append((thinking, "".join(d.content or "" for d in deltas)))
    parsed = client.chat.completions.parse(model=model, messages=asked, response_format=Count).choices[0].message.parsed
    got.eggs.append(parsed.eggs if parsed else None)
    got.models.append([m.id for m in client.models.list()])


def ask_for_responses(got: Got, url: str, model: str, question: str) -> None:
    """Uses OpenAI's responses."""
    client = openai.OpenAI(base_url=url + "/v1", api_key="unused")
    whole = client.responses.create(model=model, input=question)
    with client.responses.stream(model=model, input=question) as stream:
        streamed = stream.get_final_response()
    for response in (whole, streamed):
        thinking = "".join(part.text for item in response.output if item.type == "reasoning" for part in item.summary)
        got.replies.append((thinking, response.output_text))
    parsed = client.responses.parse(model=model, input=question, text_format=Count).output_parsed
    got.eggs.append(parsed.eggs if parsed else None)


def ask_anthropic(got: Got, url: str, model: str, question: str) -> None:
    """Uses Anthropic's messages."""
    messages = anthropic.Anthropic(base_url=url, api_key="unused").messages
    asked: list[anthropic.types.MessageParam] = [{"role": "user", "content": question}]
    whole = messages.create(model=model, messages=asked, max_tokens=512, thinking={"type": "adaptive"})
    with messages.stream(model=model, messages=asked, max_tokens=512, thinking={"type": "adaptive"}) as stream:
        streamed = stream.get_final_message()
    for message in (whole, streamed):
        thinking = "".join(block.thinking for block in message.content if block.type == "thinking")
        got.replies.append((thinking, "".join(block.text for block in message.content if block.type == "text")))
    parsed = messages.parse(model=model, messages=asked, max_tokens=512, output_format=Count).parsed_output
    got.eggs.append(parsed.eggs if parsed else None)


def ask_ollama(got: Got, url: str, model: str, question: str) -> None:
    """Uses Ollama's chat and generate."""
    client = ollama.Client(host=url)
    turns = [ollama.Message(role="user", content=question)]
    reply = client.chat(model, turns).message
    got.replies.append((reply.thinking or "", reply.content))
    pieces = list(client.generate(model, question, stream=True))
    got.replies.append(("".join(p.thinking or "" for p in pieces), "".join(p.response or "" for p in pieces)))
    formatted = client.chat(model, turns, format=Count.model_json_schema()).message.content
    got.eggs.append(Count.model_validate_json(formatted or "").eggs)
    got.models.append([m.model for m in client.list().models])


def main(url: str, model: str, question: str) -> None:
    """Asks with each client."""
    got = Got()
    for ask in (ask_for_completions, ask_for_responses, ask_anthropic, ask_ollama):
        ask(got, url, model, question)
    print(json.dumps(asdict(got)))


if __name__ == "__main__":
    main(*sys.argv[1:])
