"""Short paths in Cayley graphs: puzzles, networks, training, beam search and path shortening."""
