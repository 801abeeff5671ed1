instructions: Mind the topic.
calibration: ../calibration-v1.json
prompts:
  tool.already_called: That is done.
routes:
  - {name: all, strategy: cot}
