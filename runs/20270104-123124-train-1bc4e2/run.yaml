format: 1
kind: train
problem: megaminx
created: '2027-01-04T12:31:24.517+00:00'
command:
- train
- megaminx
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
fingerprint: df5bc6c3f61e7819
resolved:
  hidden: 720
  layers: 2
  symmetries: 120
  walk_length: 47
  batch: 2048
  learning_rate: 0.02
  device: cpu
  number_format: bfloat16
