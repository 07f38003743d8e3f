"""One module for each engine, named `with_ENGINE`.

It has a function for each kind of workload that it can do. The function builds the inputs, which
is not timed, and returns the call to time. That call returns the number of terms and a value.
"""

from collections.abc import Callable

Timed = Callable[[], tuple[int, float]]
