format: 1
kind: grid search
problem: min-complete-96
created: '2027-01-04T09:30:06.763+00:00'
command:
- grid
- search
- min-complete
- '96'
- --target
- '80'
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
  target: 80
  parent: null
  finish: true
  feasible: true
  incremental: true
  canonical: true
  anytime: true
  reuse: true
origin: own
code: 0.1.0+181338a-dirty
source: 821edd0d
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
