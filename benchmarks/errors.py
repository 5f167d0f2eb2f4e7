"""Why a figure cannot be given."""


class BenchmarkError(Exception):
    """A run failed or did less than the whole job. The first line of the message goes in the table."""


class NotInstalledError(BenchmarkError):
    def __init__(self, name: str, install_command: str) -> None:
        super().__init__(f"{name} is not installed: `{install_command}`")
