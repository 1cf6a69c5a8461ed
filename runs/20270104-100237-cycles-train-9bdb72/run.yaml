format: 1
kind: cycles train
problem: torus-5
created: '2027-01-04T10:02:37.579+00:00'
command:
- cycles
- train
- '5'
- --agent
- gnn-ppo
- --episodes
- '500'
- --no-stop
settings:
  seed: 0
  removed: 0.0
  target: 0.99
  stop: false
  batch: 1
  learning_rate: 0.003
  discount: 0.99
  clip: 0.2
  entropy: 0.01
  value_weight: 0.5
  epochs: 4
  max_gradient_norm: 0.5
  hidden: null
  simulations: 200
  exploration: 1.41
  agent: gnn-ppo
  parent: null
  transfer: zero-padded
  episodes: 500
  budget: null
  anytime: true
origin: own
code: 0.1.0+23e1c6b-dirty
source: 179564ad
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
