format: 1
kind: cycles discover
problem: torus
created: '2027-01-04T10:02:50.876+00:00'
command:
- cycles
- discover
settings:
  seed: 0
  examples: 100
  coefficient: 2
  up_to: 101
origin: own
code: 0.1.0+23e1c6b-dirty
source: 179564ad
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
