format: 1
kind: train
problem: ihes
created: '2027-01-04T10:56:29.095+00:00'
command:
- train
- ihes
- --budget
- 5m
settings:
  seed: 0
  budget: 300.0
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
fingerprint: 5058c11377d691d8
resolved:
  hidden: 624
  layers: 1
  symmetries: 48
  walk_length: 17
  batch: 2048
  learning_rate: 0.004807692307692308
  device: cpu
  number_format: bfloat16
