format: 1
kind: compare
problem: ihes-fresh
created: '2027-01-04T14:00:02.318+00:00'
command:
- compare
- 20270104-135743-solve-ca6884
- 20270104-135956-solve-b45af7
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
