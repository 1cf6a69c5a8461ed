import os
import re
import sys

installed = os.environ["FAKE_INSTALLED"].split()
for requirement in (word for word in sys.argv[2:] if not word.startswith("-")):
    if re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower() not in installed:
        sys.exit(f"ERROR: No matching distribution found for {requirement}")
