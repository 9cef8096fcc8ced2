from tests.support.commands import run_command

__all__ = ["run_command"]
