"""Sparse parity: find the k of n inputs whose product is the label."""
