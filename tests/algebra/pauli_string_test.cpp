#include "paulium/algebra/labels.hpp"
#include "support/dense.hpp"
#include "support/errors.hpp"

namespace paulium::test {

TEST(PauliString, ProductsMatchDenseMatrices) {
  for (const auto& a : all_labels(3)) {
    for (const auto& b : all_labels(3)) {
      const auto [string, phase] = PauliString(a) * PauliString(b);
      const Dense product = pauli_matrix(a) * pauli_matrix(b);
      ASSERT_LT(std::abs(inner(pauli_matrix(string.dense_label()), product) - std::pow(kI, phase)),
                1e-12);
      ASSERT_EQ(PauliString(a).commutes(PauliString(b)),
                inner(product, pauli_matrix(b) * pauli_matrix(a)).real() > 0);
    }
  }
}

TEST(PauliString, PhasesAddAcrossWords) {
  const auto [string, phase] = PauliString("X0 X31 X32 Z700") * PauliString("Y0 Y31 Y32 X99");
  EXPECT_EQ(string.sparse_label(), "Z0 Z31 Z32 X99 Z700");
  EXPECT_EQ(phase, 3);
  EXPECT_EQ(string.weight(), 5);
}

TEST(Labels, DenseAndSparseFormsAgree) {
  for (const char* label : {"X0 Z2", "Z2 X0", "x0z2", "X0, I1, Z2", " xiz\r\n"}) {
    EXPECT_EQ(PauliString(label).dense_label(), "XIZ") << label;
  }
  EXPECT_TRUE(PauliString("XIZ").width().fixed);
  EXPECT_FALSE(PauliString("X0 Z2").width().fixed);
  EXPECT_EQ(PauliString("I", 70).num_qubits(), 70);
}

TEST(Labels, BadOnesNameTheCause) {
  const std::map<std::string, std::string> causes{{"XQ", "\"Q\" is not"},
                                                  {"X0 Y0", "qubit 0 appears twice"},
                                                  {"X0 Z", "qubit number"},
                                                  {"X Z", "without spaces"},
                                                  {"", "empty"},
                                                  {"X99999999999", "past the limit"},
                                                  {"X-1", "qubit number"}};
  for (const auto& entry : causes) {
    EXPECT_TRUE(throws(entry.second, [&] { PauliString{entry.first}; })) << entry.first;
  }
  EXPECT_TRUE(throws("widths do not match", [] { PauliString("XX", 3); }));
  EXPECT_TRUE(throws("qubit 5, out of range", [] { PauliString("X5", 3); }));
}

TEST(Labels, SumsReadSignsExponentsAndComplexNumbers) {
  const auto terms = parse_terms("-X0 + 1e-12 Z2 Y1 - 2.5*Y1 + (1 - 2j) I - 3j Z0 + 4");
  const std::vector<std::pair<std::string, Complex>> expected{
      {"X0", -1}, {"Y1 Z2", 1e-12}, {"Y1", -2.5}, {"I", {1, -2}}, {"Z0", {0, -3}}, {"I", 4}};
  ASSERT_EQ(terms.size(), expected.size());
  for (std::size_t k = 0; k < terms.size(); ++k) {
    EXPECT_EQ(std::pair(terms[k].string.sparse_label(), terms[k].coefficient), expected[k]);
  }
  EXPECT_TRUE(throws("NaN", [] { parse_terms("nan X0"); }));
  EXPECT_TRUE(throws("range of a double", [] { parse_terms("1e999 X0"); }));
  EXPECT_TRUE(throws("no label", [] { parse_terms("X0 +"); }));
  EXPECT_TRUE(throws("bad coefficient", [] { parse_terms("(1 2j) X0"); }));
}

}  // namespace paulium::test
