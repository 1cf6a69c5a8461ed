"""Stands in for pip on a fake machine: the index is whatever is installed already."""
