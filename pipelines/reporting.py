"""How a pipeline tells its caller what it is doing."""


class Reporter:
    """Ignores everything. A run overrides these methods to write its folder and draw a progress bar."""

    def progress(self, done: float, total: float, note: str = "") -> None:
        """`done` of `total` units of work are finished. Cheap enough to call at every step."""

    def metric(self, **values: float | str) -> None:
        """One point of a curve, such as a loss at a step."""

    def log(self, text: str) -> None:
        """A line for the person who is waiting."""


SILENT = Reporter()
