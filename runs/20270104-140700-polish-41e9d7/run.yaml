format: 1
kind: polish
problem: megaminx-sample
created: '2027-01-04T14:07:00.372+00:00'
command:
- polish
- megaminx-sample
- --model
- none
settings:
  seed: 0
  ops:
  - cancel
  - windows
  - shortcuts
  - classical
  - tails
  - segments
  - anneal
  budget: 30.0
  ids: null
  own_only: false
  model: none
  width: 4096
  ball: 12000000
  device: auto
  anneal_steps: 100
  temperature: 1.0
  patience: 3
  threads: null
origin: own
code: 0.1.0+35f71dc
source: 4eee758e
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
fingerprint: df5bc6c3f61e7819
