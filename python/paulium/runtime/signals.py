"""Saving and stopping when a scheduler says that time is nearly up."""

from __future__ import annotations

import signal
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from paulium import _core


def save_on_signals(
    signals: Iterable[int] = (signal.SIGTERM, signal.SIGUSR1),
) -> AbstractContextManager[object]:
    """From now on, these signals make a call with `checkpoint` save and raise `pm.Checkpointed`.

    One rank's signal stops them all. The signal no longer ends the process: if no such call is
    under way, the next one stops after its first stage. Call this from the main thread. In a `with`
    statement, it ends by putting the earlier handlers back and forgetting any signal that came.
    """
    with ExitStack() as undo:
        undo.callback(_core.forget_checkpoint_request)
        for number in signals:
            earlier = signal.signal(number, lambda *_: _core.request_checkpoint())
            undo.callback(signal.signal, number, signal.SIG_DFL if earlier is None else earlier)
        return undo.pop_all()
