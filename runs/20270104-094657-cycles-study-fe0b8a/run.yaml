format: 1
kind: cycles study
problem: torus
created: '2027-01-04T09:46:57.826+00:00'
command:
- cycles
- study
- --trial-budget
- 6s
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
  - 3
  - 5
  - 7
  - 9
  - 11
  agents:
  - fixed-order
  - random
  - reinforce
  - ppo
  - zero-padded
  - partial
  - gnn-ppo
  - local-ppo
  - mcts
  - guide
  - guided-mcts
  seeds: 3
  episodes: 30000
  trial_budget: 6.0
  source_size: 3
  source_episodes: 500
  guide_episodes: 20
  workers: null
origin: own
code: 0.1.0+624803c-dirty
source: 079bebc1
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
