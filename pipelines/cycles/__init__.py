"""Hamiltonian cycles on the directed torus Z_m × Z_m × Z_m, where an arc adds one to a coordinate."""
