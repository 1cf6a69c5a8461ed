format: 1

# `rl jobs launch` refuses a job that is expected to pass a limit, and stops one that does.
limits:
  cost: 20         # US dollars for one job, all its shards together
  local_time: 4h   # for one job on this machine

# Whose paths `rl submit` may send: `own`, or `any` to include those merged with `--origin community`.
submission:
  origin: own

# What `rl jobs launch` runs when no command follows `--`.
default_job: rl campaign {puzzle} --budget 1h

# Google Cloud. `rl doctor` says what is missing. Credentials never go in this file.
# gcp:
#   project: my-project
#   bucket: my-project-rl

# Change a target that `rl jobs targets` lists, or add one.
# targets:
#   gcp-l4:
#     zones: [europe-west4-a, europe-west4-b]
#   big-cpu:
#     like: gcp-cpu
#     machine: n2-standard-64
#     memory_gb: 256
#     price: 3.11
#     spot_price: 1.00
