"""One file per problem, each with a `PROBLEM`. The file `no_isosceles.py` is the problem `no-isosceles`."""
