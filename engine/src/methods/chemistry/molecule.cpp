// Molecules from arrays of integrals.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "methods/chemistry/integrals.hpp"
#include "sums/sum_data.hpp"

namespace paulium::chemistry {
namespace {

using engine::Integrals;

/// How far apart the copies of one integral may be.
double allowed_asymmetry(std::span<const double> values, const char* name) {
  double largest = 0;
  for (const double value : values) {
    engine::check_finite(value, [&] { return std::string("an entry of ") + name; });
    largest = std::max(largest, std::abs(value));
  }
  return Integrals::kAsymmetry * largest;
}

std::size_t triangular(std::size_t a, std::size_t b) {
  return std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b);
}

/// (pq|rs), however the array is packed.
class TwoBodyArray {
 public:
  TwoBodyArray(std::span<const double> values, std::size_t orbitals)
      : values_(values), n_(orbitals), pairs_(triangular(n_, 0)) {
    const std::array sizes{n_ * n_ * n_ * n_, pairs_ * pairs_, triangular(pairs_, 0)};
    if (std::find(sizes.begin(), sizes.end(), values.size()) != sizes.end()) return;
    throw std::invalid_argument("two_body has " + std::to_string(values.size()) + " entries, but " +
                                std::to_string(n_) + " orbitals need " + std::to_string(sizes[0]) +
                                ", or " + std::to_string(sizes[1]) + " or " +
                                std::to_string(sizes[2]) + " if they are packed");
  }

  double operator()(std::size_t p, std::size_t q, std::size_t r, std::size_t s) const {
    if (values_.size() == n_ * n_ * n_ * n_) return values_[((p * n_ + q) * n_ + r) * n_ + s];
    const std::size_t a = triangular(p, q);
    const std::size_t b = triangular(r, s);
    return values_[values_.size() == pairs_ * pairs_ ? a * pairs_ + b : triangular(a, b)];
  }

 private:
  std::span<const double> values_;
  std::size_t n_;
  std::size_t pairs_;
};

void add_one_body(Integrals& integrals, std::span<const double> values) {
  const std::size_t n = integrals.orbitals;
  const double allowed = allowed_asymmetry(values, "one_body");
  for (Qubit p = 0; p < n; ++p) {
    for (Qubit q = 0; q <= p; ++q) {
      const double value = values[p * n + q];
      if (std::abs(value - values[q * n + p]) > allowed) {
        throw std::invalid_argument("one_body must be symmetric, but its entries at orbitals " +
                                    std::to_string(p) + " and " + std::to_string(q) + " differ");
      }
      if (value != 0) integrals.one_body.push_back({{p, q}, value});
    }
  }
}

void add_two_body(Integrals& integrals, std::span<const double> values) {
  const TwoBodyArray g(values, integrals.orbitals);
  const double allowed = allowed_asymmetry(values, "two_body");
  const auto add = [&](Qubit p, Qubit q, Qubit r, Qubit s) {
    const double value = g(p, q, r, s);
    for (const double copy : {g(q, p, r, s), g(p, q, s, r), g(q, p, s, r), g(r, s, p, q),
                              g(s, r, p, q), g(r, s, q, p), g(s, r, q, p)}) {
      if (std::abs(copy - value) <= allowed) continue;
      throw std::invalid_argument(
          "two_body must be in chemists' order, for real orbitals, so that (pq|rs) = (qp|rs) = "
          "(rs|pq), but that fails at (" +
          std::to_string(p) + " " + std::to_string(q) + "|" + std::to_string(r) + " " +
          std::to_string(s) +
          "): transpose it by (0, 2, 1, 3) from physicists' order, or (0, 3, 1, 2) from "
          "OpenFermion's");
    }
    if (value != 0) integrals.two_body.push_back({{p, q, r, s}, value});
  };
  for (Qubit p = 0; p < integrals.orbitals; ++p) {
    for (Qubit q = 0; q <= p; ++q) {
      InterruptHook::poll();
      for (Qubit r = 0; r <= p; ++r) {
        for (Qubit s = 0; s <= (r == p ? q : r); ++s) add(p, q, r, s);
      }
    }
  }
}

}  // namespace

Molecule::Molecule(std::span<const double> one_body, std::span<const double> two_body,
                   Electrons electrons, double constant) {
  const auto orbitals = static_cast<std::size_t>(std::sqrt(static_cast<double>(one_body.size())));
  if (orbitals * orbitals != one_body.size() || orbitals == 0 || orbitals > kMaxOrbitals) {
    throw std::invalid_argument("one_body must be a square matrix of 1 to " +
                                std::to_string(kMaxOrbitals) + " orbitals");
  }
  engine::check_finite(constant, [] { return "constant"; });
  engine::check_electrons_fit(orbitals, electrons);
  Integrals integrals{.orbitals = orbitals, .constant = constant};
  add_one_body(integrals, one_body);
  add_two_body(integrals, two_body);
  hartree_fock = engine::reference_determinant(integrals, electrons);
  hamiltonian = engine::qubit_hamiltonian(integrals);
}

}  // namespace paulium::chemistry
