format: 1
kind: train
problem: ihes-fresh
created: '2027-01-04T14:02:42.837+00:00'
command:
- train
- ihes-fresh
- --budget
- 20s
- --seed
- '1'
settings:
  seed: 1
  budget: 20.0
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
fingerprint: 5058c11377d691d8
resolved:
  hidden: 480
  layers: 1
  symmetries: 48
  walk_length: 17
  batch: 256
  learning_rate: 0.02
  device: cpu
  number_format: bfloat16
