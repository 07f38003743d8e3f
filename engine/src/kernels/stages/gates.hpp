// What each kind of step makes of a batch of terms: their new values, and their children. A gate
// that mixes pairs gets the partners' values from `Partners`, which is a part of `KeyedStrings` or
// of `HashedStrings`.
#pragma once

#include "kernels/stages/arithmetic.hpp"
#include "kernels/stages/coefficients.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// The strings of a list, by their numbers.
struct StringArray {
  PAULIUM_INLINE const Word* operator[](std::size_t number) const {
    return first + number * stride;
  }
  const Word* first;
  std::size_t stride;
};

template <class Simd, Numbers N, class Partners>
struct Rotation {
  using Batch = typename Simd::Batch;
  using Math = Arithmetic<Simd, N>;
  static constexpr unsigned C = doubles_in(N);
  static constexpr bool kBranches = true;
  static constexpr bool kInPlace = Partners::kInPlace;

  PAULIUM_INLINE Rotation(const Partners& found, const Step& step, double tangent_scale = 1)
      : partners(found.copy()),
        cos(step.cos),
        sin(step.sin),
        direction(tangent_scale * step.derivative.direction) {}

  PAULIUM_INLINE auto gather(const Columns<C>& columns, std::size_t at) const {
    return partners.gather(columns, at);
  }

  PAULIUM_INLINE void operator()(const Columns<C>& columns, std::size_t at, const auto& gathered,
                                 const Batch* mine, Batch* value, Batch* child) const {
    Batch other[C];
    const auto lone = partners.load(columns, at, gathered, other);
    Math::turn(mine, other, cos, sin, direction, value);
    Math::branch(mine, cos, sin, direction, child);
    for (unsigned v = 0; v < C; ++v) {
      value[v] = partners.if_active(at, value[v], mine[v]);
      child[v] = Simd::where(lone, child[v]);
    }
  }

  Partners partners;
  double cos;
  double sin;
  double direction;
};

/// A rotation of real terms by a small angle, for those that have no partner. Most batches then
/// need no cut, and a branch skips it. That saves a tenth of the time of a molecule's Trotter step.
template <class Simd, class Partners>
struct SmallRotation : Rotation<Simd, Numbers::real, Partners> {
  using Batch = typename Simd::Batch;

  PAULIUM_INLINE SmallRotation(const Partners& found, const Step& step, const Rule& rule)
      : Rotation<Simd, Numbers::real, Partners>(found, step),
        quiet(rule.quiet_sizes(step.cos, step.sin)) {}

  /// If every term surely lives and every child is dropped, it finishes the batch.
  PAULIUM_INLINE bool only_shrinks(std::size_t at, Batch* mine,
                                   Cut<Numbers::real, Simd>& cut) const {
    const Batch size = this->partners.if_active(at, Simd::abs(*mine), Batch(0.0));
    if (Simd::bits((size > Batch(quiet.most)) |
                   WordLanes<Simd>::is_between_zero_and(quiet.least, size)) != 0)
      return false;
    cut.count(__builtin_fabs(this->sin) * size);
    *mine = this->partners.if_active(at, this->cos * *mine, *mine);
    return true;
  }

  Rule::Sizes quiet;
};

/// A map on one qubit that mixes its letters in pairs, such as damping or a reset.
template <class Simd, Numbers N, class Partners>
struct PairMap {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  static constexpr unsigned C = doubles_in(N);
  static constexpr bool kBranches = true;
  static constexpr bool kInPlace = Partners::kInPlace;

  PAULIUM_INLINE PairMap(const Partners& found, const TransferMap& map, StringArray strings,
                         const TransferMap::PairWeights& by_letter)
      : partners(found.copy()),
        words{strings.first + map.slots[0] / kQubitsPerWord, strings.stride},
        x_bit(letter_bits(Letter::X, map.slots[0])),
        weights(by_letter) {}

  PAULIUM_INLINE auto gather(const Columns<C>& columns, std::size_t at) const {
    return partners.gather(columns, at);
  }

  PAULIUM_INLINE void operator()(const Columns<C>& columns, std::size_t at, const auto& gathered,
                                 const Batch* mine, Batch* value, Batch* child) const {
    const auto letters =
        Ints::gather([&](std::size_t lane) { return as_double(*words[at + lane]); });
    const auto x = Ints::equal(letters & x_bit, x_bit);
    const auto z = Ints::equal(letters & x_bit << 32, x_bit << 32);
    const auto by_letter = [&](const double* of) {
      return Simd::select(z, Simd::select(x, Batch(of[3]), Batch(of[2])),
                          Simd::select(x, Batch(of[1]), Batch(of[0])));
    };
    Batch other[C];
    const auto lone = partners.load(columns, at, gathered, other);
    for (unsigned v = 0; v < C; ++v) {
      value[v] = by_letter(weights.keeps) * mine[v] + by_letter(weights.takes) * other[v];
      child[v] = Simd::where(lone, by_letter(weights.gives) * mine[v]);
    }
  }

  Partners partners;
  /// From the word that has its qubit.
  StringArray words;
  Word x_bit;
  const TransferMap::PairWeights& weights;
};

/// Pauli noise.
template <class Simd, Numbers N>
struct Scaling {
  using Batch = typename Simd::Batch;
  static constexpr unsigned C = doubles_in(N);
  static constexpr bool kBranches = false;
  static constexpr bool kInPlace = true;

  PAULIUM_INLINE Scaling(const NoiseMap& map, StringArray all) : noise(map), strings(all) {}

  PAULIUM_INLINE Batch gather(const Columns<C>& /*columns*/, std::size_t at) const {
    unsigned syndromes[Simd::kWidth];
    noise.syndromes_of<Simd::kWidth>(strings[at], strings.stride, syndromes);
    return WordLanes<Simd>::as_batch(
        WordLanes<Simd>::gather([&](std::size_t lane) { return noise.factors[syndromes[lane]]; }));
  }

  PAULIUM_INLINE void operator()(const Columns<C>& /*columns*/, std::size_t /*at*/, Batch factors,
                                 const Batch* mine, Batch* value, Batch* /*child*/) const {
    for (unsigned v = 0; v < C; ++v) value[v] = mine[v];
    Arithmetic<Simd, N>::apply_noise(value, factors);
  }

  const NoiseMap& noise;
  StringArray strings;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
