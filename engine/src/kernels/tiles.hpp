// A tile holds the coefficients of eight neighbouring strings: a base string times every product
// of three chosen basis vectors of the stage. A rotation then mixes whole tiles, lane by lane, with
// no gather and no branch.
#pragma once

#include <cstdint>

#include "kernels/arithmetic.hpp"
#include "kernels/sink.hpp"
#include "kernels/strings.hpp"

namespace paulium::engine {

// Plain arrays, whose use creates no symbol that units for other instruction sets could share.
// NOLINTBEGIN(modernize-avoid-c-arrays)

struct LaneTables {
  constexpr LaneTables() {
    for (unsigned pattern = 0; pattern < 2 * kLanes; ++pattern) {
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        signs[pattern][lane] = parity(pattern & (lane | kLanes)) == 0 ? 1 : -1;
      }
    }
    for (unsigned mask = 0; mask < 256; ++mask) {
      unsigned count = 0;
      for (Index lane = 0; lane < kLanes; ++lane) {
        if ((mask >> lane & 1) != 0) set_lanes[mask][count++] = lane;
      }
    }
  }

  /// For each linear function of the lane, then the same negated: (-1) to that function.
  alignas(64) double signs[2 * kLanes][kLanes]{};
  /// The positions of the bits of a byte.
  Index set_lanes[256][kLanes]{};
};
inline constexpr LaneTables kLaneTables;

/// Writes `first` plus the place of each bit of `lanes`, and returns how many those are. It writes
/// `Width` numbers in any case, so that no loop has an unpredictable length.
template <class Simd, unsigned Width = Simd::kWidth>
PAULIUM_INLINE Index list_lanes(unsigned lanes, Index first, Index* to) {
  typename Vector<Index, Width>::Type places;
  std::memcpy(&places, kLaneTables.set_lanes[lanes], sizeof places);
  places += first;
  std::memcpy(to, &places, sizeof places);
  return count_bits(lanes);
}

/// Arithmetic on tiles, which hold each double of their coefficients as a run of eight.
template <class Simd, Numbers N>
class TileMath {
  using Batch = typename Simd::Batch;
  using Lanes = Arithmetic<Simd, N>;
  static constexpr unsigned C = doubles_in(N);
  static constexpr unsigned kWidth = Simd::kWidth;
  static constexpr unsigned kRegisters = kLanes / kWidth;

 public:
  static constexpr std::size_t kDoubles = std::size_t{C} * kLanes;

  /// For a step that takes lane k to lane k ^ `distance`, with the signs of `pattern`.
  PAULIUM_INLINE TileMath(const Step& step, unsigned distance, unsigned pattern, const Rule& rule,
                          double grid = 0, Word* derivatives = nullptr)
      : cos_(step.cos),
        sin_(step.sin),
        direction_(step.derivative.direction),
        cut_(rule),
        flip_(Simd::make_flip(distance % kWidth)),
        across_(distance / kWidth * kWidth),
        pattern_(pattern),
        grid_(grid),
        derivatives_(derivatives) {}

  /// Mixes tile `a` with `b`, and writes the new b to `to`. Returns whether any of that is kept.
  PAULIUM_INLINE bool rotate_pair(double* a, const double* b, double* to, unsigned negate) {
    const double* signs = kLaneTables.signs[pattern_ ^ negate * kLanes];
    unsigned kept = 0;
    for (unsigned at = 0; at < kLanes; at += kWidth) {
      const Batch sign = Simd::load(signs + at);
      Batch old_a[C];
      Batch old_b[C];
      load(a, b, at, old_a, old_b);
      Batch new_a[C];
      Batch new_b[C];
      const Batch sin = sin_ * sign;
      Lanes::turn(old_a, old_b, cos_, sin, direction_ * sign, new_a);
      Lanes::turn_back(old_b, old_a, cos_, sin, direction_ * sign, new_b);
      Lanes::add_derivative(old_a, old_b, sign, grid_, derivatives_);
      Lanes::add_derivative(old_b, old_a, -sign, grid_, derivatives_);
      cut_(new_a);
      kept |= cut_(new_b);
      for (unsigned v = 0; v < C; ++v) {
        Simd::store(a + v * kLanes + at, new_a[v]);
        Simd::store(to + v * kLanes + (at ^ across_), Simd::flip(new_b[v], flip_));
      }
    }
    return kept != 0;
  }

  /// For a tile that has no partner. If none of the partner would be kept, as is usual at small
  /// angles, this finishes the rotation and returns true. Otherwise it changes nothing.
  /// `keeps(at, size)` gives the lanes, from `at` on, in which the floors allow a partner of that
  /// size.
  template <class Keeps>
  PAULIUM_INLINE bool shrink(double* tile, Keeps keeps) {
    if constexpr (N == Numbers::complex) return false;
    Batch child[kRegisters];
    unsigned kept = 0;
    for (unsigned r = 0; r < kRegisters; ++r) {
      const Batch value = Simd::load(tile + r * kWidth);
      Batch most = child[r] = Simd::abs(sin_ * value);
      if constexpr (Lanes::kTangent) {
        const Batch tangent = Simd::load(tile + kLanes + r * kWidth);
        most = Simd::max(most, Simd::abs(sin_ * tangent) + Simd::abs(direction_ * (cos_ * value)));
      }
      kept |= Simd::bits(cut_.keeps(most)) & keeps(r * kWidth, most);
    }
    if (kept != 0) return false;
    for (unsigned r = 0; r < kRegisters; ++r) {
      double* const lanes = tile + r * kWidth;
      cut_.count(child[r]);
      Batch value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = cos_ * Simd::load(lanes + v * kLanes);
      if constexpr (Lanes::kTangent) value[1] -= direction_ * (sin_ * Simd::load(lanes));
      cut_(value);
      for (unsigned v = 0; v < C; ++v) Simd::store(lanes + v * kLanes, value[v]);
    }
    return true;
  }

  /// Mixes the lanes of a tile with each other.
  PAULIUM_INLINE void rotate_within(double* tile, unsigned negate) {
    const double* signs = kLaneTables.signs[pattern_ ^ negate * kLanes];
    Batch result[kRegisters][C];
    for (unsigned r = 0; r < kRegisters; ++r) {
      const Batch sign = Simd::load(signs + r * kWidth);
      Batch mine[C];
      Batch other[C];
      load(tile, tile, r * kWidth, mine, other);
      Lanes::turn(mine, other, cos_, sin_ * sign, direction_ * sign, result[r]);
      Lanes::add_derivative(mine, other, sign, grid_, derivatives_);
      cut_(result[r]);
    }
    for (unsigned r = 0; r < kRegisters; ++r) {
      for (unsigned v = 0; v < C; ++v) Simd::store(tile + v * kLanes + r * kWidth, result[r][v]);
    }
  }

  /// Noise, with a factor for each lane.
  PAULIUM_INLINE void apply_noise(double* tile, const double* factors) {
    for (unsigned at = 0; at < kLanes; at += kWidth) {
      Batch value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = Simd::load(tile + v * kLanes + at);
      Lanes::apply_noise(value, Simd::load(factors + at));
      cut_(value);
      for (unsigned v = 0; v < C; ++v) Simd::store(tile + v * kLanes + at, value[v]);
    }
  }

  PAULIUM_INLINE void count_dropped(Tally& tally) const { cut_.add_to(tally); }

  PAULIUM_INLINE static void clear(double* tile) {
    for (unsigned at = 0; at < kDoubles; at += kWidth) Simd::store(tile + at, Batch(0.0));
  }
  PAULIUM_INLINE static void copy(const double* from, double* to) {
    for (unsigned at = 0; at < kDoubles; at += kWidth) Simd::store(to + at, Simd::load(from + at));
  }
  PAULIUM_INLINE static unsigned nonzero_lanes(const double* tile) {
    unsigned lanes = 0;
    for (unsigned at = 0; at < kDoubles; at += kWidth) {
      lanes |= Simd::bits(Simd::abs(Simd::load(tile + at)) > Batch(0.0)) << at % kLanes;
    }
    return lanes;
  }

 private:
  PAULIUM_INLINE void load(const double* a, const double* b, unsigned at, Batch* mine,
                           Batch* other) const {
    for (unsigned v = 0; v < C; ++v) {
      mine[v] = Simd::load(a + v * kLanes + at);
      other[v] = Simd::flip(Simd::load(b + v * kLanes + (at ^ across_)), flip_);
    }
  }

  Batch cos_;
  Batch sin_;
  Batch direction_;
  Cut<N, Simd> cut_;
  typename Simd::Flip flip_;
  unsigned across_;
  unsigned pattern_;
  double grid_;
  Word* derivatives_;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
