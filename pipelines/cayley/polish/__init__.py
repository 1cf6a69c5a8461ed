"""Shortening paths, one operation a file. `polisher.Polisher` applies them to one path, `schedule` to many."""
