format: 1
kind: compare
problem: ihes-fresh
created: '2027-01-04T11:11:44.551+00:00'
command:
- compare
- 20270104-111019-solve-3c0410
- 20270104-111135-solve-b99f97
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
