// What is dropped, and how that is counted. No other file compares a term with the threshold.
#pragma once

#include <limits>

#include "rules/dropped.hpp"
#include "rules/string_rule.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// A term under the threshold is dropped. The string rules, if any, then see it. In a
/// gradient the tangent meets the threshold by itself, and a row lives while either number does.
class Rule {
 public:
  /// No threshold is lower, so that exact zeros are always dropped.
  static constexpr double kLeastThreshold = std::numeric_limits<double>::denorm_min();

  Rule() = default;
  /// `scale` is one over a typical size, and keeps the squares of dropped sizes within range.
  explicit Rule(double threshold, double scale = 1, const StringTests* tests = nullptr,
                RuleTraits traits = {});

  /// The same rule for terms that are stored multiplied by `unit`.
  Rule in_unit(double unit) const;

  /// Whether every term up to this size is dropped.
  PAULIUM_INLINE bool drops(double size) const { return size < threshold_; }
  /// How many terms of the least kept size would add up to this one.
  PAULIUM_INLINE double in_thresholds(double size) const {
    // Dividing by a subnormal number is slow.
    return threshold_ == kLeastThreshold && size > 1e-15 ? __builtin_inf() : size / threshold_;
  }

  /// Whether each term that a gate has resized must be judged again.
  PAULIUM_INLINE bool judges_sizes() const { return tests_ != nullptr && traits_.reads_size; }
  /// Whether the strings that a gate makes must be judged. `same_support` says that they act on
  /// the qubits that their parents do.
  PAULIUM_INLINE bool judges_new_strings(bool same_support = false) const {
    return tests_ != nullptr &&
           (traits_.reads_size || !same_support || traits_.sight == Sight::letters);
  }
  /// The string rules' factor. There must be some.
  double factor_for(const Word* string, double size) const;

  /// Applies all of the rule to a row, and returns whether it lives.
  /// NaN lives, so that an overflow is reported.
  bool apply(Word* row, RowShape shape, Dropped& dropped) const;

 private:
  template <Numbers N, class Simd>
  friend class Cut;

  double threshold_ = kLeastThreshold;
  double scale_ = 1;
  double unit_ = 1;
  const StringTests* tests_ = nullptr;
  std::size_t max_weight_ = SIZE_MAX;
  bool has_judge_ = false;
  RuleTraits traits_;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
/// What kernels have dropped, by lane. Single terms have the second half to themselves.
struct alignas(64) Tally {
  static constexpr unsigned kLanes = 16;
  /// Where the sizes are too far from 1 / `scale` to be squared, their sum stands for their norm.
  Dropped total() const;

  double sums[kLanes]{};
  double squares[kLanes]{};
  double scale = 1;
};
// NOLINTEND(modernize-avoid-c-arrays)

/// A rule in a kernel's registers, with the count of what it drops. It has no branch, and takes
/// each double of a coefficient in a batch of its own.
template <Numbers N, class Simd = ScalarLanes>
class Cut {
  using Batch = typename Simd::Batch;
  using Mask = typename Simd::Mask;

 public:
  PAULIUM_INLINE explicit Cut(const Rule& rule)
      : rule_(rule), threshold_(rule.threshold_), scale_(rule.scale_) {}

  PAULIUM_INLINE Mask keeps(Batch size) const { return size >= threshold_; }
  PAULIUM_INLINE Mask drops(Batch size) const { return size < threshold_; }

  /// Zeroes what is under the threshold. Returns a bit for each lane that lives.
  PAULIUM_INLINE unsigned operator()(Batch* value) {
    const Batch zero(0.0);
    const Batch size = size_of<N, Simd>(value);
    const Mask kept = keeps(size);
    count(Simd::select(kept, zero, size));
    value[0] = Simd::select(kept, value[0], zero);
    if constexpr (N == Numbers::complex) value[1] = Simd::select(kept, value[1], zero);
    if constexpr (has_tangent(N)) {
      const Batch tangent = Simd::abs(value[1]);
      const Mask lives = keeps(Simd::max(size, tangent));
      value[1] = Simd::select(keeps(tangent), value[1], zero);
      if constexpr (N == Numbers::backward) value[2] = Simd::select(lives, value[2], zero);
      return Simd::bits(lives);
    }
    return Simd::bits(kept);
  }

  /// Applies the string rules to one term. Returns whether it lives.
  PAULIUM_INLINE bool judge(const Word* string, std::size_t words, double* value) {
    if (__builtin_expect(rule_.has_judge_, false)) {
      const double factor = rule_.factor_for(string, size_with_tangent<N>(value));
      count(__builtin_fabs(1 - factor) * size_of<N>(value));
      for (unsigned v = 0; v < doubles_in(N); ++v) value[v] *= factor;
      return factor != 0;
    }
    if (weight_of(string, words) <= rule_.max_weight_) return true;
    count(size_of<N>(value));
    for (unsigned v = 0; v < doubles_in(N); ++v) value[v] = 0;
    return false;
  }

  /// For terms that a kernel knows to be dropped without making them.
  PAULIUM_INLINE void count(Batch size) {
    sum_ += size;
    squares_ = Simd::add_square(squares_, scale_ * size);
  }
  PAULIUM_INLINE Batch counted() const { return sum_; }

  PAULIUM_INLINE void add_to(Tally& tally) const {
    constexpr unsigned kAt = Simd::kWidth == 1 ? Tally::kLanes / 2 : 0;
    Simd::store(tally.sums + kAt, Simd::load(tally.sums + kAt) + sum_);
    Simd::store(tally.squares + kAt, Simd::load(tally.squares + kAt) + squares_);
  }

 private:
  const Rule& rule_;
  Batch threshold_;
  Batch scale_;
  Batch sum_ = Batch(0.0);
  Batch squares_ = Batch(0.0);
};

}  // namespace paulium::engine
