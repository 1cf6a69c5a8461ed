format: 1
kind: train
problem: cube3
created: '2027-01-04T10:16:46.867+00:00'
command:
- train
- cube3
- --budget
- 8m
settings:
  seed: 0
  budget: 480.0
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
code: 0.1.0+23e1c6b
source: 6ad98818
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: 1233db36ac35367b
resolved:
  hidden: 672
  layers: 1
  symmetries: 48
  walk_length: 21
  batch: 4096
  learning_rate: 0.004464285714285714
  device: cpu
  number_format: bfloat16
