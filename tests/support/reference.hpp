// The plain algorithm: one gate at a time, on a map of dense labels. It shares no arithmetic with
// the library.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>
#include <string>

#include "paulium/paulium.hpp"

namespace paulium::test {

using LabelledTerms = std::map<std::string, Complex>;

struct Reference {
  LabelledTerms terms;
  double error_bound = 0;
  double discarded_squares = 0;
};

LabelledTerms labelled(const PauliSum& sum, std::size_t qubits);
std::size_t reference_weight(std::string label, Weight weight);
/// A factor for each term that the options keep, from its label and size.
using ExtraRule = std::function<double(const std::string& label, double size)>;
/// It shares only the random numbers of sampling. Those agree if the engine holds no Clifford back.
Reference reference_propagate(const PauliSum& op, const Circuit& circuit, const Options& options,
                              const ExtraRule& rule = {});
/// ab + sign ba, term by term.
LabelledTerms reference_product(const LabelledTerms& a, const LabelledTerms& b, double sign = 0);

/// Expects the engine's terms and error figures to be those of the reference.
void expect_reference(const PauliSum& op, const Circuit& circuit, const Options& options,
                      const ExtraRule& rule = {});
/// Both pictures, by the seed, and no reordering.
Options written_order(unsigned seed, double threshold);

/// The same strings, with coefficients within `tolerance`. With `same_strings` off, a string that
/// one side lacks counts as 0 there.
testing::AssertionResult agree(const LabelledTerms& a, const LabelledTerms& b,
                               double tolerance = 1e-13, bool same_strings = true);
testing::AssertionResult same_bits(const PauliSum& a, const PauliSum& b);

/// Seeded inputs.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  double uniform(double limit) { return std::uniform_real_distribution(-limit, limit)(engine_); }
  /// With up to `weight` letters other than I.
  std::string label(std::size_t qubits, std::size_t weight);
  PauliSum sum(std::size_t qubits, std::size_t weight, std::size_t terms, bool complex);
  /// Every Clifford and rotation, in no order.
  Circuit circuit(std::size_t qubits, std::size_t gates, double angle);
  /// Layers of commuting rotations, of any weight and some dependent, between Clifford runs.
  Circuit layers(std::size_t qubits, std::size_t count, double angle);
  /// Matrices that preserve the trace, and are near the identity channel if `strength` is small.
  std::vector<GateMatrix> kraus(std::size_t arity, std::size_t count, double strength);

  static constexpr std::size_t kPauliNoise = 5;
  static constexpr std::size_t kAndDamping = 6;
  static constexpr std::size_t kEveryChannel = 9;
  /// Puts `run` channels of the first so many `kinds` after every `run` gates.
  Circuit with_channels(const Circuit& clean, std::size_t kinds, std::size_t run = 1);

 private:
  void add_clifford(Circuit& circuit);
  void add_channel(Circuit& circuit, std::size_t kinds);

  std::mt19937_64 engine_;
};

/// The benchmark's circuit and observable, on a square of this side.
Circuit tilted_ising(std::size_t side, std::size_t steps);
PauliSum central_zz(std::size_t side);

/// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

}  // namespace paulium::test
