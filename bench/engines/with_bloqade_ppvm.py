from ppvm import PauliSum

from circuits import Propagation
from engines import dense, in_terms_of
from timer import Call, Figures

ROTATIONS = {"X", "Y", "Z", "XX", "YY", "ZZ"}


def propagation(work: Propagation) -> Call | None:
    gates = in_terms_of(work, ("cz", "depolarize", "amplitude_damping"))
    if gates is None or any(gate.is_rotation and gate.name not in ROTATIONS for gate in gates):
        return None
    terms = [(dense(string, work.qubits), c) for string, c in work.observable]

    def run() -> Figures:
        op = PauliSum.new(work.qubits, terms, min_abs_coeff=work.threshold)
        for name, qubits, value in reversed(gates):
            if name == "cz":
                op.cz(*qubits, truncate=False)
            elif name == "depolarize":
                op.depolarize1(*qubits, p=value, truncate=False)
            elif name == "amplitude_damping":
                op.amplitude_damping(*qubits, value)
            else:
                getattr(op, "r" + name.lower())(*qubits, theta=value)
        return {"terms": len(op), "value": op.overlap_with_zero()}

    return run
