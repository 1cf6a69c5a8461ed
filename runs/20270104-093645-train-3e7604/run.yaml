format: 1
kind: train
problem: cube3
created: '2027-01-04T09:36:45.379+00:00'
command:
- train
- cube3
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
code: 0.1.0+a68a17d
source: 230cc74c
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: 1233db36ac35367b
resolved:
  hidden: 384
  layers: 3
  symmetries: 48
  walk_length: 21
  batch: 2048
  learning_rate: 0.007
  device: cpu
  number_format: bfloat16
