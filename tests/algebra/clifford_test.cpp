#include <numbers>

#include "paulium/algebra/circuit.hpp"
#include "support/dense.hpp"
#include "support/errors.hpp"

namespace paulium::test {

TEST(Tableau, EveryNamedGateConjugatesLikeItsMatrix) {
  for (const auto& [name, matrix] : clifford_matrices()) {
    Gate gate{.kind = gate_kind(name), .qubits = {0, 1}};
    gate.qubits.resize(clifford_arity(gate.kind));
    Tableau tableau;
    const auto turns = as_clifford(gate).value();
    for (const QuarterTurns& turn : turns) tableau.precompose(turn);
    for (const auto& label : all_labels(gate.qubits.size())) {
      auto [image, phase] = tableau(PauliString(label));
      image.widen({label.size(), true});
      const Dense expected = dagger(matrix) * pauli_matrix(label) * matrix;
      EXPECT_LT(std::abs(inner(pauli_matrix(image.dense_label()), expected) - std::pow(kI, phase)),
                1e-12)
          << name << " on " << label;
    }
    const auto inverse = as_clifford(adjoint(gate)).value();
    for (const QuarterTurns& turn : inverse) tableau.precompose(turn);
    EXPECT_TRUE(tableau.is_identity()) << name;
    EXPECT_EQ(tableau.size(), 0);
  }
}

TEST(Gate, OnlyAnglesWithinTheToleranceAreCliffords) {
  const auto is_clifford = [](double angle) {
    return as_clifford(Circuit(1).rx(angle, 0).gates()[0]).has_value();
  };
  EXPECT_TRUE(is_clifford(-3 * std::numbers::pi / 2 + 5e-13));
  EXPECT_FALSE(is_clifford(std::numbers::pi / 2 + 5e-12));
  EXPECT_FALSE(is_clifford(1e17));
}

TEST(Circuit, ACopyIsNotChangedWithTheOriginal) {
  Circuit circuit = Circuit(2).h(0);
  const Circuit copy = circuit;
  circuit += circuit;
  circuit.x(1);
  EXPECT_EQ(copy, Circuit(2).h(0));
  EXPECT_EQ(circuit, Circuit(2).h({0}).h(0).x(1));
  EXPECT_NE(circuit, copy);
  EXPECT_EQ(copy.slice(0, 0), Circuit(2));
  EXPECT_THROW(Circuit(2).slice(0, 1), std::out_of_range);
}

TEST(Circuit, ARefusedCallAppendsNothing) {
  Circuit circuit(3);
  EXPECT_TRUE(throws("qubit 3 is out of range", [&] { circuit.h({0, 1, 3}); }));
  EXPECT_TRUE(throws("qubit -1 is out of range", [&] { circuit.rx(0.1, -1); }));
  EXPECT_TRUE(throws("qubit 2 is repeated", [&] { circuit.cx({{0, 1}, {2, 2}}); }));
  EXPECT_TRUE(throws("NaN", [&] { circuit.rzz(std::nan(""), {0, 1}); }));
  EXPECT_TRUE(throws("widths do not match", [&] { circuit.pauli_rotation(1, "XX"); }));
  EXPECT_EQ(circuit.size(), 0);
  EXPECT_TRUE(throws("limit", [&] { circuit.h(0) * SIZE_MAX; }));
}

}  // namespace paulium::test
