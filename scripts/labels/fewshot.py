"""Runs DSPy's few-shot optimisers on the rows that reason tune has split.

Usage: fewshot.py FOLDER knn EXAMPLES
       fewshot.py FOLDER search CALLS

knn is KNNFewShot over MiniLM embeddings. search is BootstrapFewShotWithRandomSearch, with as
many candidates as use up CALLS on the validation rows. OPENAI_BASE_URL and REASONING_MODEL
name the server and the model. The results on the test rows are appended to FOLDER/dspy.jsonl.
Replies are cached in FOLDER, so a second run asks only what is missing. AT_ONCE is the number of
calls at a time.
"""

import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

import dspy
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

AT_ONCE = int(os.environ.get("AT_ONCE", "6"))
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
# The search always tries no examples, labelled ones, and bootstrapped ones in their order.
FIXED_CANDIDATES = 3


class MiniLM:
    """Embeds texts as sentence-transformers does: the mean of the tokens, at length 1."""

    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(hf_hub_download(EMBEDDER, "tokenizer.json"))
        self.session = onnxruntime.InferenceSession(hf_hub_download(EMBEDDER, "onnx/model.onnx"))

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        return np.stack([self.embed(text) for text in texts])

    def embed(self, text: str) -> NDArray[np.float32]:
        """Returns the vector of one text."""
        encoded = self.tokenizer.encode(text)
        ids = np.array([encoded.ids], dtype=np.int64)
        mask = np.array([encoded.attention_mask], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self.session.run(None, inputs)[0][0]
        mean = tokens[mask[0] == 1].mean(axis=0)
        return mean / np.linalg.norm(mean)


def read_splits(path: Path) -> dict[str, list[dict[str, str]]]:
    """Returns the rows for training, validation and the test."""
    splits: dict[str, list[dict[str, str]]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        splits.setdefault(row["split"], []).append(row)
    return splits


def as_examples(rows: list[dict[str, str]]) -> list[dspy.Example]:
    """Returns rows as DSPy takes them."""
    return [dspy.Example(text=r["question"], category=r["answer"]).with_inputs("text") for r in rows]


def is_right(example: dspy.Example, prediction: dspy.Prediction, _trace: object = None) -> bool:
    """Is the metric of the search."""
    return bool(example.category == prediction.category)


def optimise(splits: dict[str, list[dict[str, str]]], optimiser: str, size: int) -> dspy.Module:
    """Returns a tuned classifier."""
    labels = sorted({row["answer"] for rows in splits.values() for row in rows})
    # With a Literal, DSPy would list all the labels again after each question.
    one_label = StrEnum("Category", {label: label for label in labels})  # type: ignore[misc]
    fields = {"text": (str, dspy.InputField()), "category": (one_label, dspy.OutputField())}
    classifier = dspy.Predict(dspy.Signature(fields, "Classify each message."))
    train = as_examples(splits["train"])
    if optimiser == "knn":
        embedder = dspy.Embedder(MiniLM(), caching=False)
        nearest = dspy.KNNFewShot(size, train, embedder, max_bootstrapped_demos=0, max_labeled_demos=size)
        return nearest.compile(classifier)
    validation = as_examples(splits["validation"])
    candidates = math.ceil(size / len(validation)) - FIXED_CANDIDATES
    search = dspy.BootstrapFewShotWithRandomSearch(
        is_right, num_candidate_programs=candidates, num_threads=AT_ONCE, max_errors=size
    )
    return search.compile(classifier, trainset=train, valset=validation)


def answer(classifier: dspy.Module, name: str, row: dict[str, str]) -> dict[str, Any]:
    """Returns the result for one row, as reason eval stores it."""
    model = dspy.settings.lm.copy()  # with a history of its own
    with dspy.context(lm=model):
        try:
            label = classifier(text=row["question"]).category
            outcome = "right" if label == row["answer"] else "wrong"
        except dspy.AdapterParseError:
            label, outcome = "", "no_answer"
    usages = [call["usage"] for call in model.history]
    usage = {
        "calls": len(usages),
        "input_tokens": sum(u.get("prompt_tokens", 0) for u in usages),
        "output_tokens": sum(u.get("completion_tokens", 0) for u in usages),
    }
    return {"id": row["id"], "strategy": name, "outcome": outcome, "expected": row["answer"], "answer": label, "usage": usage}


def main(folder: Path, optimiser: str, size: int) -> None:
    """Tunes, and answers the test rows that have no result yet."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # or it would download a list of prices
    model = dspy.LM(
        "openai/" + os.environ["REASONING_MODEL"],
        model_type="chat",
        api_base=os.environ["OPENAI_BASE_URL"],
        api_key="none",
        temperature=0.0,
        max_tokens=200,
        reasoning_effort="none",
        timeout=3600,
    )
    dspy.configure_cache(disk_cache_dir=str(folder / "dspy-cache"))
    dspy.configure(lm=model)
    splits = read_splits(folder / "splits.jsonl")
    classifier = optimise(splits, optimiser, size)

    name = f"dspy-{optimiser}-{size}"
    path = folder / "dspy.jsonl"
    if not path.exists():
        path.write_text('{"format":"reasoning-results","version":1}\n', encoding="utf-8")
    kept = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    done = {result["id"] for result in kept if result.get("strategy") == name}
    rows = [row for row in splits["test"] if row["id"] not in done]
    with ThreadPoolExecutor(AT_ONCE) as pool, path.open("a", encoding="utf-8") as out:
        for result in pool.map(partial(answer, classifier, name), rows):
            print(json.dumps(result), file=out, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in ("knn", "search"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
