format: 1
kind: cycles study
problem: torus
created: '2027-01-04T10:01:04.547+00:00'
command:
- cycles
- study
- --sizes
- 13,15,17
- --agents
- ppo,zero-padded,partial
- --seeds
- '2'
- --trial-budget
- 20s
settings:
  seed: 0
  removed: 0.0
  target: 0.99
  stop: true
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
  sizes:
  - 13
  - 15
  - 17
  agents:
  - ppo
  - zero-padded
  - partial
  seeds: 2
  episodes: 30000
  trial_budget: 20.0
  source_size: 3
  source_episodes: 500
  guide_episodes: 20
  workers: null
origin: own
code: 0.1.0+cc06c92-dirty
source: f312ee23
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
