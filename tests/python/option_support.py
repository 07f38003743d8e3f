"""Each call that takes options, on a problem of either size."""

import functools

import numpy as np

import paulium as pm


class Problem:
    def __init__(self, qubits, steps, threshold, terms, order):
        self.order = order
        self.qubits, self.steps, self.threshold, self.terms = qubits, steps, threshold, terms
        self.op = pm.PauliSum("Z2 + 0.4 X2 Z3 + 0.3 Y1 Y2")
        self.step = self.step_at(0.3)
        self.circuit = self.step * steps
        self.free = self.step_at(pm.Parameter("a")) + self.circuit
        self.kick = pm.Circuit(qubits).rx(0.5, [1, 3])
        self.h = pm.models.ising(pm.lattices.chain(qubits), hx=0.9, hz=0.6) + "0.3 X1 Y4"

    def step_at(self, angle):
        """Site by site, so that another order saves layers."""
        step = pm.Circuit(self.qubits)
        for q in range(self.qubits - 1):
            step.rzz(0.7, (q, q + 1)).rx(0.5 + 0.05 * q, q).ry(angle, q)
        return step

    @functools.cached_property
    def factors(self):
        rng = np.random.default_rng(0)
        labels = ["".join(rng.choice(list("IIXYZ"), self.qubits)) for _ in range(2 * self.terms)]
        terms = [(label, rng.uniform(0, 0.3)) for label in labels]
        return pm.PauliSum(terms[::2]), pm.PauliSum(terms[1::2])


SMALL = Problem(qubits=10, steps=6, threshold=2e-3, terms=40, order=3)
LARGE = Problem(qubits=12, steps=9, threshold=3e-5, terms=1200, order=7)


def product(function):
    return lambda p, **o: function(*p.factors, report=True, **o)


CALLS = {
    "propagate": lambda p, **o: pm.propagate(p.op, p.circuit, **o),
    "expectation": lambda p, **o: pm.expectation(p.op, p.circuit, [0.6, 0, 0.8], **o),
    "expectations": lambda p, **o: pm.expectations([p.op], p.circuit, ["0", "+"], **o),
    "time_series": lambda p, **o: pm.time_series(p.op, p.step * 3, p.steps // 3, None, **o),
    "time_profile": lambda p, **o: pm.time_profile([p.op], p.step * 3, p.steps // 3, **o),
    "converge": lambda p, **o: pm.converge(p.op, p.circuit, [p.threshold], [0.6, 0, 0.8], **o),
    "echo": lambda p, **o: pm.echo(p.op, p.circuit, p.kick, [p.threshold], 1, **o),
    "otoc": lambda p, **o: pm.otoc(p.op, p.step * 3, p.steps // 3, seeds=1, **o),
    "gradient": lambda p, **o: pm.gradient(p.op, p.circuit, **o),
    "surrogate": lambda p, **o: pm.surrogate(p.op, p.free, [0.6, 0, 0.8], [0.3], **o),
    "pool_gradients": lambda p, **o: pm.pool_gradients(p.op, p.circuit, ["Y2"], [0.6, 0, 0.8], **o),
    "minimize": lambda p, **o: pm.minimize(p.op, p.free, [0.6, 0, 0.8], max_rounds=1, **o),
    "evolve": lambda p, **o: pm.evolve(p.op, p.h, [0.1, 0.6 + 0.05 * p.order**2], **o),
    "thermal": lambda p, **o: pm.thermal(p.h, [0.05, 0.6 + 0.05 * p.order], [p.op], **o),
    "lanczos": lambda p, **o: pm.lanczos(p.h, p.op, 3 * p.order, **o),
    "moments": lambda p, **o: pm.moments(p.h, p.op, p.order**2, **o),
    "trace_power": lambda p, **o: pm.trace_power(p.h / 9, 3 * p.order, **o),
    "multiply": product(pm.multiply),
    "commutator": product(pm.commutator),
    "anticommutator": product(pm.anticommutator),
}
