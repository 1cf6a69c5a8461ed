format: 1
kind: grid ablate
problem: no-three-in-line-20
created: '2027-01-04T09:57:22.648+00:00'
command:
- grid
- ablate
- no-three-in-line
- '20'
- --seeds
- '3'
- --budget
- 40s
settings:
  seed: 0
  symmetry: auto
  threads: null
  iterations: 10
  exploration: 1.41
  decay: 0.85
  seeds: 3
  budget: 40.0
  variants:
  - baseline
  - feasible
  - incremental
  - canonical
  - batch
  - anytime
  - reuse
origin: own
code: 0.1.0+f2f6968-dirty
source: e3705e9e
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
