"""Extremal point sets on a square grid."""
