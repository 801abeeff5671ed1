version: 1
model: small
models:
  small: {base_url: "http://localhost:11434", model: "qwen3:8b", context_size: 8192}
  large: {protocol: openai, base_url: "https://llm.example.com/v1", api_key_env: LARGE_KEY, model: large-2}
prices:
  small: {input: 0, output: 0}
  large-2: {input: 1.25, output: 10, cached_input: 0.125}
budget: {max_calls: 40, max_tokens: 100000, max_cost: 0.5, timeout: 5m, max_parallel: 4}
instructions: Answer in English.
temperature: 0.2
max_reply_tokens: 800
examples:
  - {question: "What is 6 times 7?", steps: [6 * 7 = 42.], answer: 42}
classifier: rules
calibration: calibration-v1.json
routes:
  - {name: lookups, when: {level: simple, needs_tools: false}, strategy: direct}
  - {when: {short_answer: true}, strategy: careful}
  - {strategy: lead}
tools:
  dewiki: {type: wikipedia, base_url: "https://de.wikipedia.org", user_agent: quiz/1.0}
  web: {type: search, base_url: "http://localhost:8888"}
  files: {command: [file-server, --stdio], env: {ROOT: $HOME}, only: [read], prefix: fs_, needs_approval: true}
default_tools: [calculator]
agents:
  careful: {strategy: consistency, of: terse, samples: 5, budget: {max_calls: 6}}
  terse: {strategy: cot, template: "{question} Be terse.", max_steps: 2}
  researcher: {description: Looks things up., tools: [dewiki, web], instructions: Cite the page., max_steps: 6, protocol: native}
  desk: {description: Does research., workers: [researcher], max_rounds: 1}
  lead: {strategy: supervisor, workers: [desk, careful], max_rounds: 1}
  thrifty: {stages: [careful, expert], samples: 2}
  expert: {strategy: reflection, model: large, effort: high, max_rounds: 1, criteria: [It is right.]}
  wide: {strategy: tot, branches: 4, depth: 2}
  reader: {strategy: recursive, code: true, tools: [files]}
gateway:
  addr: 127.0.0.1:8080
  api_key_env: GATEWAY_KEY
  no_auth: false
  models: [small, large]
  hosts: [llm.internal]
  origins: ["https://chat.example.com"]
  max_requests: 64
  max_body_bytes: 1000000
