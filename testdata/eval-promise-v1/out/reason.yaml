# Written by reason eval, which replaces it on each run.
# The promise is for consistency. With a MinConfidence of 1, 100% of the questions are answered (8 of 8, with 0 wrong). With a chance of 90% or more, at most 30% of such answers are wrong. That assumes the same model and settings, right labels, and new questions that are drawn like these.
version: 1
model: clerk
budget:
  max_parallel: 1
instructions: Mind the topic.
classifier: rules
routes:
  - when: {has_tools: true}
    strategy: react
  - when: {long_document: true}
    strategy: recursive
  - when: {has_tools: false, short_answer: true, high_stakes: true}
    strategy: consistency
  - when: {has_tools: false, high_stakes: true}
    strategy: revise
  - strategy: consistency
min_confidence: 1
answer:
  labels: [blue, red]
