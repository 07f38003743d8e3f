// Small dense matrices, written out from the textbook, to check the library against.
#pragma once

#include <cmath>
#include <complex>
#include <map>
#include <string>
#include <vector>

namespace paulium::test {

using Number = std::complex<double>;
inline constexpr Number kI{0, 1};

struct Dense {
  /// Row by row.
  std::vector<Number> entries;

  std::size_t size() const { return std::lround(std::sqrt(entries.size())); }
  Number operator()(std::size_t row, std::size_t column) const {
    return entries[row * size() + column];
  }
};

template <class Entry>
Dense tabulate(std::size_t size, Entry entry) {
  Dense matrix;
  for (std::size_t k = 0; k < size * size; ++k) matrix.entries.push_back(entry(k / size, k % size));
  return matrix;
}

inline Dense operator*(const Dense& a, const Dense& b) {
  return tabulate(a.size(), [&](std::size_t row, std::size_t column) {
    Number sum;
    for (std::size_t k = 0; k < a.size(); ++k) sum += a(row, k) * b(k, column);
    return sum;
  });
}

inline Dense dagger(const Dense& a) {
  return tabulate(a.size(), [&](auto row, auto column) { return std::conj(a(column, row)); });
}

/// Tr(a†b) / size.
inline Number inner(const Dense& a, const Dense& b) {
  Number sum;
  for (std::size_t k = 0; k < a.entries.size(); ++k) sum += std::conj(a.entries[k]) * b.entries[k];
  return sum / static_cast<double>(a.size());
}

/// The first letter is the most significant.
inline Dense pauli_matrix(const std::string& label) {
  static const std::map<char, Dense> letters{{'I', {{1, 0, 0, 1}}},
                                             {'X', {{0, 1, 1, 0}}},
                                             {'Y', {{0, -kI, kI, 0}}},
                                             {'Z', {{1, 0, 0, -1}}}};
  Dense matrix{{1}};
  for (const char letter : label) {
    matrix = tabulate(2 * matrix.size(), [&](std::size_t row, std::size_t column) {
      return matrix(row / 2, column / 2) * letters.at(letter)(row % 2, column % 2);
    });
  }
  return matrix;
}

inline const std::map<std::string, Dense>& clifford_matrices() {
  const double r = std::sqrt(0.5);
  const Number p{0.5, 0.5};
  const Number m{0.5, -0.5};
  static const std::map<std::string, Dense> gates{
      {"h", {{r, r, r, -r}}},
      {"s", {{1, 0, 0, kI}}},
      {"sdg", {{1, 0, 0, -kI}}},
      {"sx", {{p, m, m, p}}},
      {"sxdg", {{m, p, p, m}}},
      {"x", pauli_matrix("X")},
      {"y", pauli_matrix("Y")},
      {"z", pauli_matrix("Z")},
      {"cx", {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0}}},
      {"cy", {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, -kI, 0, 0, kI, 0}}},
      {"cz", {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1}}},
      {"swap", {{1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1}}},
      {"iswap", {{1, 0, 0, 0, 0, 0, kI, 0, 0, kI, 0, 0, 0, 0, 0, 1}}},
      {"iswapdg", {{1, 0, 0, 0, 0, 0, -kI, 0, 0, -kI, 0, 0, 0, 0, 0, 1}}}};
  return gates;
}

/// All 4^qubits dense labels, in dictionary order.
inline std::vector<std::string> all_labels(std::size_t qubits) {
  std::vector<std::string> labels{""};
  while (labels[0].size() < qubits) {
    std::vector<std::string> longer;
    for (const auto& label : labels) {
      for (const char letter : {'I', 'X', 'Y', 'Z'}) longer.push_back(label + letter);
    }
    labels = longer;
  }
  return labels;
}

}  // namespace paulium::test
