"""What is missing for a job to run, and the command that mends it."""
