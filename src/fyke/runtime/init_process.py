"""The duties of process 1, which the command is in a container."""

import os
import signal
from typing import NoReturn

_PASSED_ON = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_WATCHED = {signal.SIGCHLD, *_PASSED_ON}


def continue_under_init() -> None:
    """In process 1, fork and return in the child. Call it before any thread starts.

    Process 1 inherits every orphan, such as a closed browser's helpers, and must wait for them.
    The command itself cannot: it would take the exit statuses of its own children too.
    """
    if os.getpid() != 1:
        return
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    if child := os.fork():
        _reap_until_exit(child)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _reap_until_exit(child: int) -> NoReturn:
    while True:
        received = signal.sigwaitinfo(_WATCHED)
        # A positive code means the kernel, as for Ctrl-C, which has reached the child already.
        if received.si_signo in _PASSED_ON and received.si_code <= 0:
            os.kill(child, received.si_signo)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                status = os.waitstatus_to_exitcode(ended[1])
                os._exit(status if status >= 0 else 128 - status)
