#pragma once

#include <cstddef>
#include <cstdint>
#include <shared_mutex>
#include <vector>

#include "storage/rows.hpp"

namespace paulium::engine {

/// The sizes of some coefficients, to within a few percent.
class SizeHistogram {
 public:
  void add(double size) {
    ++counts_[as_word(size) >> kShift];
    ++total_;
  }
  std::size_t total() const { return total_; }
  /// A threshold that keeps at most this share of them.
  double threshold_for(double share) const;

 private:
  static constexpr unsigned kShift = 48;
  std::vector<std::size_t> counts_ = std::vector<std::size_t>(std::size_t{1} << (63 - kShift));
  std::size_t total_ = 0;
};

/// The `max_memory` option. Memory is counted for the whole process, from the start of the run.
///
/// Between stages the terms are cut to well under the limit, because a stage cannot cut those
/// that it has yet to read. When a stage nears the limit, one thread stops the others' writing and
/// cuts what all have written.
class Budget {
 public:
  /// What a cut within a stage keeps.
  static constexpr double kKeptShare = 0.85;

  explicit Budget(std::size_t limit);

  std::size_t limit() const { return limit_; }
  /// The share of the terms that may stay between stages: 1 or more if all may.
  double share_that_fits() const;
  bool is_tight() const;
  /// Whether each of `threads` could let a work space of this size grow for one more step.
  bool allows_growth(std::size_t bytes, std::size_t threads) const;
  /// Gives idle blocks back to the system if they could take the process past the limit.
  void release_idle(std::size_t needed = 0) const;

  /// Held shared while writing rows, and alone while cutting them.
  std::shared_mutex writing;

 private:
  double used_share(std::size_t more = 0) const;

  std::size_t limit_;
  std::size_t baseline_;
};

}  // namespace paulium::engine
