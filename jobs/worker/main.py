"""The worker's entry point."""

import importlib
import json
import os
import sys
from pathlib import Path

from .order import Order
from .work import Worker


def main(message: str) -> None:
    """`message` is JSON: the order, the provider's name, and what that provider's `Place` needs to know."""
    fields = json.loads(message)
    order, provider = Order(**fields["order"]), fields["provider"]
    place = getattr(importlib.import_module(f".on_{provider}", __package__), f"On{provider.title()}")
    Worker(order, place(order, **fields["place"])).work()


if __name__ == "__main__":
    os.chdir(Path(sys.argv[1]).parent)
    main(Path(sys.argv[1]).read_text(encoding="utf-8"))
