format: 1
kind: train
problem: cube3
created: '2027-01-04T12:43:23.803+00:00'
command:
- train
- cube3
- --budget
- 12m
settings:
  seed: 0
  budget: 720.0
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
code: 0.1.0+fd61427
source: 22256e8c
hardware:
  system: Linux
  machine: x86_64
  cores: 1
  memory_gb: 24
idea: null
fingerprint: 1233db36ac35367b
resolved:
  hidden: 768
  layers: 2
  symmetries: 48
  walk_length: 21
  batch: 2048
  learning_rate: 0.02
  device: cpu
  number_format: bfloat16
