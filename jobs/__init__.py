"""Running an `rl` command somewhere else."""
