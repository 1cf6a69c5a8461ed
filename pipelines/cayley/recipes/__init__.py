"""One way to train in each file. A new file here is a new choice of `rl train --recipe`."""
