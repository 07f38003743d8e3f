// The guide's classical spins, as its kernel reads them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paulium::engine {

/// The samples that go through the gates together. A qubit has a row of this many floats for each
/// of its three components.
inline constexpr std::size_t kSpinsInBatch = 128;
/// Components are summed as whole multiples of one over this, so that no order of adding matters.
inline constexpr float kSpinUnit = 1 << 16;

struct SpinGate {
  std::uint32_t arity;
  std::uint32_t qubits[3];  // NOLINT(modernize-avoid-c-arrays): no out-of-line members
  /// For each component of each qubit: its image under the gate, by the codes of strings.
  const float* images;
  /// The components of all earlier gates.
  std::size_t first_sum;
};

}  // namespace paulium::engine
