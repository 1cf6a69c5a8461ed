format: 1
kind: train
problem: ihes
created: '2027-01-04T12:31:24.103+00:00'
command:
- train
- ihes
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
fingerprint: 5058c11377d691d8
resolved:
  hidden: 768
  layers: 2
  symmetries: 48
  walk_length: 17
  batch: 2048
  learning_rate: 0.02
  device: cpu
  number_format: bfloat16
