#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "rules/dropped.hpp"
#include "runtime/run.hpp"
#include "storage/canonical_keys.hpp"

namespace paulium::engine {

/// Tells the `count` largest rows of all ranks from the rest. Ties break by canonical order.
///
/// Each row has a key: its size, inverted, and then its canonical key. The last key to keep is
/// found digit by digit, from histograms that the ranks add up. No row moves.
class Ranking {
 public:
  enum class By : std::uint8_t { size, tangent };

  /// Collective. `count` must be less than the number of rows.
  Ranking(Run& run, const Layout& layout, RowShape shape, std::span<const RowSpan> rows,
          std::size_t count, By by);

  bool includes(const Word* row) const {
    const Word size = size_key(row);
    return size != last_[0] ? size < last_[0] : wins_tie(row);
  }
  /// That of the last row that it includes, rounded down.
  double least_size() const { return as_double(~last_[0]); }

 private:
  Word size_key(const Word* row) const {
    return ~as_word(by_ == By::size ? size_of(row, shape_)
                                    : __builtin_fabs(as_double(row[shape_.words + 1])));
  }
  bool wins_tie(const Word* row) const;

  RowShape shape_;
  By by_;
  CanonicalKeys keys_;
  std::vector<Word> last_;
};

/// Collective. This rank's part of the `count` largest rows, which must be fewer than all.
Terms copy_largest(Run& run, const Layout& layout, const Terms& terms, std::size_t count);

/// `max_terms`. Rows are ranked by their tangents too, and live by either rank, so that neither
/// number crowds the other out.
class Largest {
 public:
  /// Collective. `count` must be less than the number of rows.
  Largest(Run& run, const Layout& layout, RowShape shape, std::span<const RowSpan> rows,
          std::size_t count);

  /// Like `Rule::apply`.
  bool apply(Word* row, RowShape shape, Dropped& dropped) const {
    const bool kept = sizes_.includes(row) || (tangents_ && tangents_->includes(row));
    if (!kept) dropped.add(size_of(row, shape));
    return kept;
  }
  double least_size() const { return sizes_.least_size(); }

 private:
  Ranking sizes_;
  std::optional<Ranking> tangents_;
};

}  // namespace paulium::engine
