"""Runs a command that wraps signal_log on a terminal, types Ctrl-C once, and prints the screen."""

import os
import pty
import signal
import sys


def read_until(terminal: int, text: bytes) -> bytes:
    """Stops early if the command has ended."""
    screen = b""
    try:
        while text not in screen:
            screen += os.read(terminal, 1024)
    except OSError:
        pass
    return screen


def main(command: list[str]) -> int:
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command[0], command)
    screen = read_until(terminal, b"\n")
    os.write(terminal, b"\x03")
    screen += read_until(terminal, b"signal")
    os.kill(pid, signal.SIGRTMAX)
    screen += read_until(terminal, b"the end")
    print(screen.decode())
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


sys.exit(main(sys.argv[1:]))
