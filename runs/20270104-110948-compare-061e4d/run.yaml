format: 1
kind: compare
problem: ihes-fresh
created: '2027-01-04T11:09:48.941+00:00'
command:
- compare
- 20270104-110721-solve-6397d5
- 20270104-110940-solve-e94205
settings: {}
origin: own
code: 0.1.0+e39a22a
source: 97cb1423
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
