// The way back of a gradient, through the steps of one stage.
//
// A string's **worth** is the derivative of the final value by its coefficient. A bucket holds two
// kinds of row: the operator's from before the stage, and the worths from after it. A kernel runs
// each coset forward again, and then takes the worths back along the same strings. It writes the
// worths before the stage, as rows whose tangent is 0.
#pragma once

#include "kernels/stages/coefficients.hpp"

namespace paulium::engine {

struct PullBack {
  /// As it ran forward.
  const StageTask& task;
  /// A worth is left out if its product with the size of its term is under this.
  double least;
  /// 1.5 times a power of two, far above any product of a coefficient and a worth.
  double grid;
  /// For each step and lane: the derivative by its angle, in units of the last place of `grid`.
  /// They are whole numbers modulo 2^64, so their order does not matter.
  Word* derivatives;
};

/// In place of a tangent, it marks a row that holds a worth. No tangent is stored as -0.
inline constexpr Word kHoldsWorth = kAbsent;

/// The rows of some cosets, by their kind.
class RowsByKind {
 public:
  PAULIUM_INLINE RowsByKind(PullBackSpace& space, std::size_t words)
      : space_(space), words_(words) {}

  /// Adds a coset, unless it has no worth.
  PAULIUM_INLINE void add(const Word* const* rows, Index count) {
    const Word** const terms = space_.before.reserve(terms_ + count, terms_);
    const Word** const worths = space_.after.reserve(worths_ + count, worths_);
    const std::size_t had = worths_;
    for (Index k = 0; k < count; ++k) {
      const auto is_worth = static_cast<std::size_t>(rows[k][words_ + 1] == kHoldsWorth);
      terms[terms_] = worths[worths_] = rows[k];
      worths_ += is_worth;
      terms_ += 1 - is_worth;
    }
    if (worths_ == had) terms_ -= count;
  }
  PAULIUM_INLINE void clear() { terms_ = worths_ = 0; }

  PAULIUM_INLINE std::span<const Word* const> terms() const {
    return {space_.before.data(), terms_};
  }
  PAULIUM_INLINE std::span<const Word* const> worths() const {
    return {space_.after.data(), worths_};
  }

 private:
  PullBackSpace& space_;
  std::size_t words_;
  std::size_t terms_ = 0;
  std::size_t worths_ = 0;
};

}  // namespace paulium::engine
