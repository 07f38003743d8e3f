"""Long calls that propagate nothing must still let Ctrl-C through."""

import signal

import pytest

import paulium as pm


def long_product():
    layer = pm.Circuit(100).rx(0.1, range(100))
    return lambda: layer * 10**5


def long_trotter():
    h = pm.models.ising(pm.lattices.chain(100), hx=1.0)
    return lambda: pm.trotter(h, 1, 50_000)


def many_generators():
    generators = [*(f"Z{q} Z{q + 1}" for q in range(49_999)), "X" * 50_000]
    return lambda: pm.StabilizerState(generators)


@pytest.mark.parametrize("prepare", [long_product, long_trotter, many_generators])
def test_signals_are_handled_within_the_call(prepare):
    """A call that never looks runs the handler once, when it has ended."""
    call = prepare()
    places = []

    def handler(_number, frame):
        places.append((frame.f_code, frame.f_lasti))
        if places[-3:] == [places[-1]] * 3:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
