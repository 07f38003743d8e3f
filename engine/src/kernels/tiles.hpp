// A tile holds the coefficients of eight neighbouring strings: a base string times every product
// of three chosen basis vectors of the stage. A rotation then mixes whole tiles, lane by lane, with
// no gather and no branch.
#pragma once

#include <cstdint>

#include "kernels/worker.hpp"

namespace paulium::engine {

inline constexpr unsigned kLanes = 8;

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
      for (std::uint8_t lane = 0; lane < kLanes; ++lane) {
        if ((mask >> lane & 1) != 0) set_lanes[mask][count++] = lane;
      }
    }
  }

  /// For each linear function of the lane, then the same negated: (-1) to that function.
  alignas(64) double signs[2 * kLanes][kLanes]{};
  /// The positions of the bits of a byte.
  std::uint8_t set_lanes[256][kLanes]{};
};
inline constexpr LaneTables kLaneTables;

/// Arithmetic on tiles whose coefficients have C doubles, stored as C runs of eight.
template <class Simd, unsigned C>
class TileMath {
  using Batch = typename Simd::Batch;
  static constexpr unsigned kWidth = Simd::kWidth;
  static constexpr unsigned kRegisters = kLanes / kWidth;

 public:
  static constexpr std::size_t kDoubles = C * kLanes;

  /// A rotation that takes lane k to lane k ^ `distance`, with the signs of `pattern`.
  PAULIUM_INLINE TileMath(double cos, double sin, unsigned distance, unsigned pattern,
                          double threshold)
      : cos_(cos),
        sin_(sin),
        threshold_(threshold),
        flip_(Simd::make_flip(distance % kWidth)),
        across_(distance / kWidth * kWidth),
        pattern_(pattern) {}

  /// Mixes tile `a` with `b`, and writes the new b to `to`. Returns whether any of that is kept.
  PAULIUM_INLINE bool rotate_pair(double* a, const double* b, double* to, unsigned negate) {
    const double* signs = kLaneTables.signs[pattern_ ^ negate * kLanes];
    unsigned kept = 0;
    for (unsigned at = 0; at < kLanes; at += kWidth) {
      const Batch sin = sin_ * Simd::load(signs + at);
      Batch new_a[C];
      Batch new_b[C];
      for (unsigned v = 0; v < C; ++v) {
        const Batch old_a = Simd::load(a + v * kLanes + at);
        const Batch old_b = Simd::flip(Simd::load(b + v * kLanes + (at ^ across_)), flip_);
        new_a[v] = cos_ * old_a - sin * old_b;
        new_b[v] = cos_ * old_b + sin * old_a;
      }
      Batch lost_a;
      Batch lost_b;
      cut(new_a, lost_a);
      kept |= cut(new_b, lost_b);
      lost_ += lost_a + lost_b;
      lost_squares_ += lost_a * lost_a + lost_b * lost_b;
      for (unsigned v = 0; v < C; ++v) {
        Simd::store(a + v * kLanes + at, new_a[v]);
        Simd::store(to + v * kLanes + (at ^ across_), Simd::flip(new_b[v], flip_));
      }
    }
    return kept != 0;
  }

  /// Mixes the lanes of a tile with each other.
  PAULIUM_INLINE void rotate_within(double* tile, unsigned negate) {
    const double* signs = kLaneTables.signs[pattern_ ^ negate * kLanes];
    Batch result[kRegisters][C];
    for (unsigned r = 0; r < kRegisters; ++r) {
      const unsigned at = r * kWidth;
      const Batch sin = sin_ * Simd::load(signs + at);
      for (unsigned v = 0; v < C; ++v) {
        const Batch other = Simd::flip(Simd::load(tile + v * kLanes + (at ^ across_)), flip_);
        result[r][v] = cos_ * Simd::load(tile + v * kLanes + at) - sin * other;
      }
      Batch lost;
      cut(result[r], lost);
      lost_ += lost;
      lost_squares_ += lost * lost;
    }
    for (unsigned r = 0; r < kRegisters; ++r) {
      for (unsigned v = 0; v < C; ++v) Simd::store(tile + v * kLanes + r * kWidth, result[r][v]);
    }
  }

  /// Adds what was dropped to two runs of eight doubles: the sizes, then their squares.
  PAULIUM_INLINE void add_losses(double* losses) const {
    Simd::store(losses, Simd::load(losses) + lost_);
    Simd::store(losses + kLanes, Simd::load(losses + kLanes) + lost_squares_);
  }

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
  /// Zeroes the lanes under the threshold and gives their sizes. Returns a bit for each other lane.
  PAULIUM_INLINE unsigned cut(Batch* value, Batch& lost) const {
    Batch size = Simd::abs(value[0]);
    if constexpr (C == 2) {
      size = Simd::max(Simd::max(size, Simd::abs(value[1])),
                       Simd::sqrt(value[0] * value[0] + value[1] * value[1]));
    }
    const typename Simd::Mask keep = size >= threshold_;
    for (unsigned v = 0; v < C; ++v) value[v] = Simd::select(keep, value[v], Batch(0.0));
    lost = Simd::select(keep, Batch(0.0), size);
    return Simd::bits(keep);
  }

  Batch cos_;
  Batch sin_;
  Batch threshold_;
  Batch lost_ = Batch(0.0);
  Batch lost_squares_ = Batch(0.0);
  typename Simd::Flip flip_;
  unsigned across_;
  unsigned pattern_;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
