format: 1
kind: grid search
problem: no-three-in-line-40
created: '2027-01-04T09:43:08.734+00:00'
command:
- grid
- search
- no-three-in-line
- '40'
- --method
- mcts
- --threads
- '1'
- --seed
- '6'
settings:
  seed: 6
  symmetry: auto
  threads: 1
  iterations: 10
  exploration: 1.41
  decay: 0.85
  method: mcts
  budget: null
  target: null
  parent: null
  finish: true
  feasible: true
  incremental: true
  canonical: true
  anytime: true
  reuse: true
origin: own
code: 0.1.0+a68a17d-dirty
source: 079bebc1
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
