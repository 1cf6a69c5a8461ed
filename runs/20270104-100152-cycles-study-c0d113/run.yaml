format: 1
kind: cycles study
problem: torus-removed-0.5
created: '2027-01-04T10:01:52.162+00:00'
command:
- cycles
- study
- --sizes
- 3,5
- --removed
- '0.5'
- --agents
- reinforce,ppo,zero-padded,gnn-ppo,local-ppo,mcts,guided-mcts
- --trial-budget
- 2s
settings:
  seed: 0
  removed: 0.5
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
  agents:
  - reinforce
  - ppo
  - zero-padded
  - gnn-ppo
  - local-ppo
  - mcts
  - guided-mcts
  seeds: 3
  episodes: 30000
  trial_budget: 2.0
  source_size: 3
  source_episodes: 500
  guide_episodes: 20
  workers: null
origin: own
code: 0.1.0+23e1c6b-dirty
source: 179564ad
hardware:
  system: Linux
  machine: x86_64
  cores: 2
  memory_gb: 24
idea: null
