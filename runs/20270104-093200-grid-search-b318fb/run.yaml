format: 1
kind: grid search
problem: no-four-on-circle-39
created: '2027-01-04T09:32:00.086+00:00'
command:
- grid
- search
- no-four-on-circle
- '39'
- --target
- '74'
- --budget
- 55s
- --threads
- '2'
- --seed
- '0'
settings:
  seed: 0
  symmetry: auto
  threads: 2
  iterations: 10
  exploration: 1.41
  decay: 0.85
  method: local
  budget: 55.0
  target: 74
  parent: null
  finish: true
  feasible: true
  incremental: true
  canonical: true
  anytime: true
  reuse: true
origin: own
code: 0.1.0+a68a17d-dirty
source: 7be27a24
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
