format: 1
kind: train
problem: cube444
created: '2027-01-04T10:52:38.927+00:00'
command:
- train
- cube444
- --budget
- 1m
settings:
  seed: 0
  budget: 60.0
  steps: null
  recipe: walks
  parent: null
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
code: 0.1.0+9aab4ed
source: 97cb1423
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
  batch: 2048
  learning_rate: 0.00625
  device: cpu
  number_format: bfloat16
