format: 1
kind: train
problem: cube444
created: '2027-01-04T13:46:10.592+00:00'
command:
- train
- cube444
- --budget
- 90s
- --seed
- '0'
- --device
- auto
settings:
  seed: 0
  budget: 90
  steps: null
  recipe: walks
  parent: null
  network: null
  device: auto
  hidden: null
  layers: null
  symmetries: null
  pairs: true
  augment: false
  walk_length: null
  batch: null
  learning_rate: null
origin: own
code: 0.1.0+35f71dc
source: 4eee758e
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: 422d70a96ebd68d2
resolved:
  hidden: 480
  layers: 1
  symmetries: 48
  walk_length: 34
  batch: 512
  learning_rate: 0.02
  device: cpu
  number_format: bfloat16
