format: 1
kind: grid search
problem: no-three-in-line-40
created: '2027-01-04T09:27:43.785+00:00'
command:
- grid
- search
- no-three-in-line
- '40'
- --target
- '76'
- --budget
- 10s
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
  budget: 10.0
  target: 76
  parent: null
  finish: true
  feasible: true
  incremental: true
  canonical: true
  anytime: true
  reuse: true
origin: own
code: 0.1.0+9b50a5d-dirty
source: 717aaa79
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
