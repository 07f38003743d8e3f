#pragma once

#include <span>

#include "kernels/centered/spins.hpp"
#include "simd/word_lanes.hpp"

namespace paulium::engine {

/// Takes a batch of classical spins through gates. A new component is the gate's image of its Pauli
/// matrix, with each letter replaced by an old component. That is exact for the mean while the
/// spins are independent, and it serves every gate and channel.
template <class Simd>
class SpinKernel {
  static constexpr unsigned kLanes = Simd::kWidth > 1 ? 2 * Simd::kWidth : 4;
  using Floats = typename Vector<float, kLanes>::Type;
  using Integers = typename Vector<std::int32_t, kLanes>::Type;

 public:
  static void run(std::span<const SpinGate> gates, float* spins, std::int32_t* sums) {
    for (const SpinGate* gate = gates.data(); gate != gates.data() + gates.size(); ++gate) {
      (gate->arity == 2 ? apply<2> : apply<3>)(*gate, spins, sums);
      sums += 3 * gate->arity;
    }
  }

 private:
  // NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
  template <unsigned Arity>
  static void apply(const SpinGate& gate, float* spins, std::int32_t* sums) {
    constexpr unsigned kSize = 1U << 2 * Arity;
    constexpr unsigned kComponents = 3 * Arity;
    Integers totals[kComponents]{};
    for (std::size_t first = 0; first < kSpinsInBatch; first += kLanes) {
      const auto row = [&](unsigned k) -> Floats& {
        return *reinterpret_cast<Floats*>(
            spins + (3 * std::size_t{gate.qubits[k / 3]} + k % 3) * kSpinsInBatch + first);
      };
      Floats next[kComponents];
#pragma GCC unroll 9
      for (unsigned k = 0; k < kComponents; ++k) next[k] = Floats{} + gate.images[k * kSize];
#pragma GCC unroll 16
      for (unsigned code = 1; code < kSize; ++code) {
        Floats product = Floats{} + 1;
#pragma GCC unroll 3
        for (unsigned q = 0; q < Arity; ++q) {
          if (const unsigned letter = code >> 2 * q & 3; letter != 0)
            product *= row(3 * q + letter - 1);
        }
#pragma GCC unroll 9
        for (unsigned k = 0; k < kComponents; ++k)
          next[k] += gate.images[k * kSize + code] * product;
      }
#pragma GCC unroll 3
      for (unsigned k = 0; k < kComponents; k += 3) {
        const Floats factor = shortening(next + k);
#pragma GCC unroll 3
        for (unsigned c = k; c < k + 3; ++c) {
          row(c) = next[c] * factor;
          totals[c] += __builtin_convertvector(row(c) * kSpinUnit, Integers);
        }
      }
    }
    for (unsigned k = 0; k < kComponents; ++k) {
      for (unsigned lane = 0; lane < kLanes; ++lane) sums[k] += totals[k][lane];
    }
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  /// A spin starts with a squared length of 3. Left free, a few would grow without bound.
  PAULIUM_INLINE static Floats shortening(const Floats* spin) {
    constexpr float kMostSquared = 4;
    const Floats squared = spin[0] * spin[0] + spin[1] * spin[1] + spin[2] * spin[2];
    const Floats factor = 2 * kMostSquared / (kMostSquared + squared);
    return factor < 1 ? factor : 1;
  }
};

}  // namespace paulium::engine
