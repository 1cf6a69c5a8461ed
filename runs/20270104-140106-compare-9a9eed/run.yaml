format: 1
kind: compare
problem: ihes-fresh
created: '2027-01-04T14:01:06.730+00:00'
command:
- compare
- 20270104-140027-solve-29b5fe
- 20270104-140101-solve-f097b9
settings: {}
origin: own
code: 0.1.0+35f71dc
source: 4eee758e
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
