"""The entry point under `torchrun`: `torchrun ... -m commands.ranks solve PUZZLE`. Rank 0 runs the command."""

from commands.main import main
from pipelines.cayley.wide.follower import follow
from pipelines.cayley.wide.ranks import Ranks, join

if __name__ == "__main__":
    join()
    if Ranks().rank:
        follow()
    else:
        main()
