#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "storage/rows.hpp"

namespace paulium::engine {

/// The sizes of some rows, to within a few percent: how a threshold is found that frees memory.
class SizeHistogram {
 public:
  /// From `size_with_tangent`.
  void add(double size) {
    ++counts_[as_word(size) << 1 >> (kShift + 1)];
    ++total_;
  }
  void add(RowSpan rows, RowShape shape);
  void add(const SizeHistogram& other);
  /// A threshold that keeps at most this share of them.
  double threshold_for(double share) const;

 private:
  static constexpr unsigned kShift = 48;
  std::vector<std::size_t> counts_ = std::vector<std::size_t>(std::size_t{1} << (63 - kShift));
  std::size_t total_ = 0;
};

}  // namespace paulium::engine
