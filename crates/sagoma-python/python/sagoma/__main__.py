"""The `sagoma` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command with this process's arguments, and exit."""
    # Python's own handler would only take note, for when the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["sagoma", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
