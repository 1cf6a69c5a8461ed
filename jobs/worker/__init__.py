"""The program that runs a job on its machine.

It starts before anything is installed there, so it uses the standard library of Python 3.10 alone, and relative
imports, because it travels without the rest of `jobs`.
"""
