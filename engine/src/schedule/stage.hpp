// A stage as the kernels read it: strings and masks in slots, in flat arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "paulium/algebra/gf2.hpp"
#include "rules/rule.hpp"
#include "schedule/maps.hpp"
#include "schedule/planner.hpp"
#include "schedule/step_reach.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// The cosets of a subspace. A string's label is the member of its coset that has no pivot bit.
struct Partition {
  /// Every string is a coset of its own.
  explicit Partition(std::size_t words = 1);
  explicit Partition(const EchelonBasis& span);

  /// For one that has no tables: its pivots, for the caller to set.
  Word* resize(std::size_t words);

  std::vector<Word> pivots;
  /// For the pivots whose basis vector has more bits: those other bits.
  BitTable rest;
  ByteTable rest_by_bytes;
  /// Splits cosets by which blocks have only identities, for maps that keep that apart. Each bit of
  /// such a block has the block's flag, a pivot bit that goes into the label.
  BitTable flags;
  std::size_t dimension = 0;
};

struct Step {
  /// Whether it can change a verdict of the string rules.
  PAULIUM_INLINE bool is_judged_by(const Rule& rule) const {
    return rule.judges_sizes() || (weight_change > 0 && rule.sees_strings());
  }

  PAULIUM_INLINE double larger_factor() const {
    return ScalarLanes::max(__builtin_fabs(cos), __builtin_fabs(sin));
  }

  Operation::Kind kind = Operation::Kind::rotation;
  /// At most. If it is 0, the rules cannot tell the strings that it makes from their parents.
  std::uint32_t weight_change = 0;
  /// The stage's gates up to its end.
  std::uint32_t gates = 0;
  /// Of its noise, transfer matrix or damping in the stage.
  std::uint32_t map = 0;
  double cos = 1;
  double sin = 0;
  Operation::Derivative derivative{};
  /// The generator's number of Y's.
  unsigned y_count = 0;
  /// One of the bits that it flips, so just one of two partners has it.
  std::uint32_t pivot = 0;
  /// The most terms that it makes of one, and the most that it multiplies a 1-norm by.
  double fan_out = 1;
  double gain = 1;
};

/// The terms that cannot contribute to an expectation value in a product state. `mask` has the
/// bits of the letters that anticommute with the state's, on the qubits where no later operation
/// can change that.
PAULIUM_PORTABLE Word misaligned(Word string, Word mask) {
  return ((string & mask) ^ (string & mask) >> 32) & kLowHalf;
}

/// The part of such a mask that holds before a step, if `later` holds after it.
PAULIUM_INLINE Word frozen_before(Word generator, Word later) {
  const Word moved = misaligned(generator, later);
  return later & ~(moved | moved << 32);
}

struct TailPart {
  std::variant<CliffordMap, NoiseRun, DampingMap> map;
  /// The stage's gates up to its end.
  std::size_t gates;
};

struct StageSettings {
  StringProperty reads = StringProperty::letters;
  /// Otherwise each channel of the tail is a run of its own.
  bool noise_merges = true;
  /// Whether it has the tables that pay for many terms, and its `marks`. They change no result.
  bool tabulated = false;
  bool marked = false;

  bool operator==(const StageSettings&) const = default;
};

/// Plain data, which is never changed once it is built. It does not tell where in a program it
/// stands, so one serves every repeat of a step.
struct Stage {
  /// No operations, and every string a coset of its own.
  explicit Stage(Layout slots = {});
  /// Frees the slots outside `support`, and gives one to each qubit that the stage can reach.
  Stage(const Program& program, const Plan& plan, const Support& support, Layout slots,
        StageSettings wanted = {});

  bool lacks_tables(StageSettings wanted) const;
  Stage with_tables(StageSettings wanted) const;
  /// For `StageTask::most_gain`. Empty if there is no such bound.
  std::vector<double> gain_bounds() const;

  /// For a local map, all the bits that it can flip. For noise, none.
  PAULIUM_INLINE const Word* generator(std::size_t step) const {
    return generators.data() + step * words;
  }

  StageSettings settings;
  Plan::Kind kind = Plan::Kind::mixed;
  /// How many of the steps are not noise.
  std::size_t branching = 0;
  Layout layout;
  std::size_t words = 1;
  Partition partition;
  std::vector<Step> steps;
  std::vector<Word> generators;
  /// In a commuting stage, for each step: the pivots whose basis vector has an odd number of X bits
  /// under the generator's Z bits. Empty if there are none.
  std::vector<Word> sign_pivots;
  std::vector<NoiseMap> noises;
  std::vector<TransferMap> transfers;
  std::vector<TailPart> tail;

  // These tell which steps can act on a coset, with a bit for each step. A mixed stage has none.
  /// For each bit of a string: the rotations that it anticommutes with.
  BitTable syndromes;
  ByteTable syndromes_by_bytes;
  static constexpr unsigned kTabulatedParts = 4;
  /// For each bit of a string: the other steps that read it.
  BitTable readers;
  /// For each step: the later ones that read a bit which it can flip. Empty if no step reads.
  std::vector<Word> dependents;
  /// The steps that act on every string.
  std::vector<Word> always;

  /// In a mixed stage that is `marked`: for each window of steps, a map from a string to its marks.
  /// Bit 63 - k tells whether it anticommutes with the window's step k. Bit 31 - k tells whether it
  /// has that step's pivot, as just one of two partners has: that one seeks the other.
  std::vector<ByteTable> marks;
  static constexpr unsigned kWindow = 32;
};

/// A stage, and what differs from one run of it to the next.
struct StageTask {
  const Stage& stage;
  /// The gates that the run has done before it.
  std::size_t earlier_gates = 0;
  /// It multiplies the steps' directions.
  double tangent_scale = 1;
  /// If not empty, doomed cosets are dropped whole. Entry n bounds the product of the larger
  /// factors of any n steps, with a margin for rounding.
  std::vector<double> most_gain{};
  /// If not empty, terms that are `misaligned` with it are skipped.
  std::vector<Word> frozen{};
  /// Empty, or an entry for each step. In a recording or a gradient, a row is dropped
  /// where its size times its reach is under the threshold.
  std::vector<StepReach> reaches{};
  /// With those: what each bit of a row adds to the hash of its flips, and the bits that add any.
  std::vector<std::uint32_t> flip_hashes{};
  std::vector<Word> flip_bits{};
};

}  // namespace paulium::engine
