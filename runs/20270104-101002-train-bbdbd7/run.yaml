format: 1
kind: train
problem: megaminx
created: '2027-01-04T10:10:02.128+00:00'
command:
- train
- megaminx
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
code: 0.1.0+23e1c6b
source: 6ad98818
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: df5bc6c3f61e7819
resolved:
  hidden: 720
  layers: 1
  symmetries: 60
  walk_length: 47
  batch: 4096
  learning_rate: 0.004166666666666667
  device: cpu
  number_format: bfloat16
