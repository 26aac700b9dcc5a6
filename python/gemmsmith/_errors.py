class Error(RuntimeError):
    """The database, the device or the tuner failed. Bad arguments raise TypeError or ValueError instead."""


class NoSolutionError(Error):
    """Nothing in the database can run this product on this device."""
