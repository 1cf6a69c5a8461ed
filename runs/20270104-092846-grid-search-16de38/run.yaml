format: 1
kind: grid search
problem: no-isosceles-90
created: '2027-01-04T09:28:46.849+00:00'
command:
- grid
- search
- no-isosceles
- '90'
- --target
- '148'
- --budget
- 20s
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
  budget: 20.0
  target: 148
  parent: null
  finish: true
  feasible: true
  incremental: true
  canonical: true
  anytime: true
  reuse: true
origin: own
code: 0.1.0+9b50a5d-dirty
source: 821edd0d
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
