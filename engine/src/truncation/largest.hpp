#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/run.hpp"
#include "sums/canonical_order.hpp"

namespace paulium::engine {

/// Tells the `count` largest rows of all ranks from the rest. Ties break by canonical order.
///
/// Each row has a key: its size, inverted, and then its canonical key. The last key to keep is
/// found digit by digit, from histograms that the ranks add up. No row moves.
class Largest {
 public:
  /// Collective. `count` must be less than the number of rows.
  Largest(Run& run, const Layout& layout, RowShape shape, std::span<const Blocks> lists,
          std::size_t count);

  bool includes(const Word* row) const {
    const Word size = size_key(row);
    return size != last_[0] ? size < last_[0] : wins_tie(row);
  }

 private:
  Word size_key(const Word* row) const { return ~as_word(magnitude(row, shape_)); }
  bool wins_tie(const Word* row) const;

  RowShape shape_;
  CanonicalKeys keys_;
  std::vector<Word> last_;
};

}  // namespace paulium::engine
