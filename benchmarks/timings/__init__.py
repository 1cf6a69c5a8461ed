"""Every command and Python entry point, timed. The method is in docs/timings.md."""
