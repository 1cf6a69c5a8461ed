format: 1
kind: train
problem: ihes-fresh
created: '2027-01-04T11:09:51.665+00:00'
command:
- train
- ihes-fresh
- --budget
- 25s
settings:
  seed: 0
  budget: 25.0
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
code: 0.1.0+e39a22a
source: 97cb1423
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: 5058c11377d691d8
resolved:
  hidden: 384
  layers: 1
  symmetries: 48
  walk_length: 17
  batch: 2048
  learning_rate: 0.007
  device: cpu
  number_format: bfloat16
