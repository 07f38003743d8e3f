// What is dropped, and how that is counted. No other file compares a term with the threshold.
#pragma once

#include <cmath>
#include <limits>

#include "rules/dropped.hpp"
#include "rules/string_norm.hpp"
#include "rules/string_tests.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// A term under the threshold is dropped. The string rules, if any, then see it. In a
/// gradient a row lives whole while its coefficient or its tangent passes.
class Rule {
 public:
  /// No threshold is lower, so that exact zeros are always dropped.
  static constexpr double kLeastThreshold = std::numeric_limits<double>::denorm_min();

  Rule() = default;
  /// `scale` is one over a typical size, and keeps the squares of dropped sizes within range.
  explicit Rule(double threshold, double scale = 1, const StringTests* tests = nullptr,
                RuleTraits traits = {});

  /// The same rule for terms that are stored multiplied by `unit`. Its tests must have that unit.
  Rule in_unit(double unit) const;

  /// Whether every term up to this size is dropped.
  PAULIUM_INLINE bool drops(double size) const { return size < threshold_; }
  /// How many terms of the least kept size would add up to this one.
  PAULIUM_INLINE double in_thresholds(double size) const {
    // Dividing by a subnormal number is slow.
    return threshold_ == kLeastThreshold && size > 1e-15 ? __builtin_inf() : size / threshold_;
  }

  struct Sizes {
    double least;
    double most;
  };
  /// A term of a size within these surely lives through a rotation, and its new term is dropped.
  PAULIUM_INLINE Sizes quiet_sizes(double cos, double sin) const {
    constexpr double kMargin = 1 + 0x1p-40;
    // Under this, products are rounded too coarsely for the margin.
    constexpr double kLeastNormal = 0x1p-1000;
    if (threshold_ < kLeastNormal) return {kLeastNormal, 0};
    return {threshold_ / __builtin_fabs(cos) * kMargin,
            threshold_ / (__builtin_fabs(sin) * kMargin)};
  }

  /// Whether each term that a gate has resized must be judged again.
  PAULIUM_INLINE bool judges_sizes() const { return tests_ != nullptr && traits_.reads_size; }
  /// Whether a gate that only maps strings to strings can change a verdict.
  PAULIUM_INLINE bool sees_strings() const {
    return tests_ != nullptr && traits_.reads != StringProperty::nothing;
  }
  /// Whether that is only a matter of comparing it with its floor, or of sampling.
  PAULIUM_INLINE bool has_floors_by_size() const { return judges_sizes() && !has_judge_; }
  /// Whether the tests are more than floors.
  PAULIUM_INLINE bool has_judge() const { return has_judge_; }
  PAULIUM_INLINE const StringTests& tests() const { return *tests_; }
  /// Whether the string rules drop a term of this size. There must be some.
  bool rejects(const Word* string, std::size_t words, double size) const;

  /// Applies all of the rule to a row, after this many gates, and returns whether it lives.
  /// NaN lives, so that an overflow is reported.
  PAULIUM_INLINE bool apply(Word* row, RowShape shape, Dropped& dropped, Word gates = 0) const {
    if (tests_ != nullptr || shape.numbers != Numbers::real)
      return apply_to_any(row, shape, dropped, gates);
    const double size = __builtin_fabs(as_double(row[shape.words]));
    if (!drops(size) || size == INFINITY) return true;
    dropped.add(size);
    return false;
  }

 private:
  template <Numbers N, class Simd>
  friend class Cut;

  bool apply_to_any(Word* row, RowShape shape, Dropped& dropped, Word gates) const;
  double factor_for(const Word* string, double size) const;

  double threshold_ = kLeastThreshold;
  double scale_ = 1;
  double unit_ = 1;
  const StringTests* tests_ = nullptr;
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
  using Words = typename WordLanes<Simd>::Words;

 public:
  PAULIUM_PORTABLE explicit Cut(const Rule& rule)
      : rule_(rule),
        threshold_(rule.threshold_),
        scale_(rule.scale_),
        samples_(rule.tests_ != nullptr && rule.tests_->samples),
        up_(N == Numbers::complex ? scale_for_squares(rule.threshold_) : 1),
        down_(N == Numbers::complex ? inverse(scale_for_squares(rule.threshold_)) : 1) {}

  PAULIUM_INLINE Mask keeps(Batch size) const { return size >= threshold_; }
  PAULIUM_INLINE Mask drops(Batch size) const { return size < threshold_; }

  /// Zeroes what is under the threshold. Returns a bit for each lane that lives.
  PAULIUM_PORTABLE unsigned operator()(Batch* value) {
    if constexpr (N != Numbers::complex) return (*this)(value, threshold_);
    // One scale serves terms that a gate has made of kept ones. The size has the bits of `size_of`,
    // unless it is so large that it is surely kept.
    const Batch re = up_ * value[0];
    const Batch im = up_ * value[1];
    const Batch size = Simd::sqrt(re * re + im * im) * down_;
    const Mask kept = size >= threshold_;
    count(Simd::unless(kept, size));
    value[0] = Simd::where(kept, value[0]);
    value[1] = Simd::where(kept, value[1]);
    return Simd::bits(kept);
  }

  /// The same for a real in the centered basis.
  PAULIUM_INLINE unsigned with_factors(Batch& value, ErrorFactors<Batch> factors) {
    const Batch size = Simd::abs(value);
    const Mask kept = size >= threshold_;
    const Batch lost = Simd::unless(kept, size);
    sum_ += lost * factors.bound;
    squares_ = Simd::add_square(squares_, scale_ * lost * factors.undiscounted);
    value = Simd::where(kept, value);
    return Simd::bits(kept);
  }

  /// The same with a floor in its place.
  PAULIUM_PORTABLE unsigned operator()(Batch* value, Batch floor) {
    const Batch size = size_of<N, Simd>(value);
    const Mask kept =
        (has_tangent(N) ? Simd::max(size, Simd::abs(value[doubles_in(N) - 1])) : size) >= floor;
    count(Simd::unless(kept, size));
    for (unsigned v = 0; v < doubles_in(N); ++v) value[v] = Simd::where(kept, value[v]);
    return Simd::bits(kept);
  }

  /// Applies the threshold, and then drops or samples what is under its floor. The `hashes` of the
  /// strings and the `key` of the gate are for sampling.
  PAULIUM_INLINE unsigned operator()(Batch* value, Batch floor, Words hashes, Word key) {
    if (has_tangent(N) || !samples_) return (*this)(value, Simd::max(threshold_, floor));
    (*this)(value);
    // A complex survivor may be a little under its floor, by rounding.
    constexpr double kSafeShare = 1 - 0x1p-50;
    const Batch zero(0.0);
    const Batch size = size_of<N, Simd>(value);
    const Mask safe = size >= Batch(kSafeShare) * floor;
    // On several lanes, this branch would be mispredicted too often to pay.
    if (Simd::kWidth == 1 && Simd::bits(safe) == Simd::bits(size > zero)) return Simd::bits(safe);
    const Batch share = size / floor;
    const Mask lucky = Sampler::draw<Simd>(hashes, key) < share * share;
    count(Simd::unless(safe, Simd::select(lucky, floor - size, size)));
    for (unsigned v = 0; v < doubles_in(N); ++v) {
      const Batch raised = N == Numbers::real ? Simd::select(value[0] < zero, zero - floor, floor)
                                              : value[v] / size * floor;
      value[v] = Simd::select(safe, value[v], Simd::where(lucky, raised));
    }
    return Simd::bits(safe) | Simd::bits(lucky);
  }

  /// The same with only a lower bound on the floor. What it lets live has yet to meet the true one.
  PAULIUM_INLINE unsigned may_keep(Batch* value, Batch least_floor, Words hashes, Word key) {
    if (has_tangent(N) || !samples_) return (*this)(value, Simd::max(threshold_, least_floor));
    (*this)(value);
    const Batch size = size_of<N, Simd>(value);
    const Batch share = size / least_floor;
    const Mask lucky = Sampler::draw<Simd>(hashes, key) < share * share;
    count(Simd::unless(lucky, size));
    return Simd::bits(lucky);
  }

  /// Applies the string rules to one term, after this many gates. Returns whether it lives.
  PAULIUM_INLINE bool judge(const Word* string, std::size_t words, double* value, Word gates) {
    const StringTests& tests = *rule_.tests_;
    const Words hash{samples_ ? tests.sampler.hash(string, words) : 0};
    const bool lives = (*this)(value, tests.floor_of(string, words), hash,
                               samples_ ? tests.sampler.key(gates) : 0) != 0;
    if (__builtin_expect(!rule_.has_judge_ || !lives, true)) return lives;
    const double factor = rule_.factor_for(string, size_with_tangent<N>(value));
    count(__builtin_fabs(1 - factor) * size_of<N>(value));
    for (unsigned v = 0; v < doubles_in(N); ++v) value[v] *= factor;
    return factor != 0;
  }

  /// The least size that the threshold and a string's floor both keep.
  PAULIUM_INLINE double least_for(const Word* string, std::size_t words) const {
    if (rule_.tests_ == nullptr || !rule_.traits_.reads_size || samples_) return threshold_;
    return Simd::max(threshold_, rule_.tests_->floor_of(string, words));
  }

  /// The same by weight alone too, so it may be infinite. The rule must not sample.
  PAULIUM_INLINE double floor_of(const Word* string, std::size_t words) const {
    if (rule_.tests_ == nullptr) return threshold_;
    return Simd::max(threshold_, rule_.tests_->floor_of(string, words));
  }

  /// For terms that a kernel knows to be dropped without making them.
  PAULIUM_PORTABLE void count(Batch size) {
    sum_ += size;
    squares_ = Simd::add_square(squares_, scale_ * size);
  }
  PAULIUM_INLINE void add(const Cut& other) {
    sum_ += other.sum_;
    squares_ += other.squares_;
  }
  PAULIUM_PORTABLE Batch counted() const { return sum_; }
  /// In the unit of a `Tally`.
  PAULIUM_PORTABLE Batch counted_squares() const { return squares_; }

  PAULIUM_INLINE void add_to(Tally& tally) const {
    constexpr unsigned kAt = Simd::kWidth == 1 ? Tally::kLanes / 2 : 0;
    Simd::store(tally.sums + kAt, Simd::load(tally.sums + kAt) + sum_);
    Simd::store(tally.squares + kAt, Simd::load(tally.squares + kAt) + squares_);
  }

 private:
  /// A power of two that takes the threshold to 2^400, or as near as it can.
  PAULIUM_PORTABLE static double scale_for_squares(double threshold) {
    const Word exponent = 2 * 1023 + 400 - (__builtin_bit_cast(Word, threshold) >> 52);
    return as_double((exponent < 2000 ? exponent : 2000) << 52);
  }
  PAULIUM_PORTABLE static double inverse(double power_of_two) {
    return as_double((Word{2046} << 52) - __builtin_bit_cast(Word, power_of_two));
  }

  const Rule& rule_;
  Batch threshold_;
  Batch scale_;
  bool samples_;
  Batch up_;
  Batch down_;
  Batch sum_ = Batch(0.0);
  Batch squares_ = Batch(0.0);
};

}  // namespace paulium::engine
