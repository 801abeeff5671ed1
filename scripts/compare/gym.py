"""Writes questions of kinds that nothing was tuned on, for the set "computable" of compare.

python3 gym.py FOLDER
"""

import json
import os
import sys
from pathlib import Path

import reasoning_gym

# These are the kinds in Reasoning Gym's groups "arithmetic" and "algorithmic" that have one right answer
# of one line, take no knowledge of English, and are not in the corpus.
KINDS = [
    "ab",
    "base_conversion",
    "basic_arithmetic",
    "calendar_arithmetic",
    "count_bits",
    "count_primes",
    "decimal_chain_sum",
    "isomorphic_strings",
    "lcm",
    "leg_counting",
    "letter_counting",
    "number_sorting",
    "power_function",
    "products",
    "ransom_note",
    "rotten_oranges",
    "spell_backward",
    "spiral_matrix",
    "string_manipulation",
    "string_splitting",
    "string_synthesis",
    "time_intervals",
    "word_sequence_reversal",
]


def main(folder: Path) -> None:
    with (folder / "gym-new.jsonl").open("w", encoding="utf-8") as file:
        for kind in KINDS:
            for i, item in enumerate(reasoning_gym.create_dataset(kind, size=4, seed=1000)):
                row = {"id": f"{kind}-{i}", "kind": kind, "question": item["question"], "answer": item["answer"]}
                file.write(json.dumps(row) + "\n")


if __name__ == "__main__":
    if sys.flags.hash_randomization:  # some kinds draw from sets, whose order would differ in each run
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONHASHSEED": "0"})
    main(Path(sys.argv[1]))
