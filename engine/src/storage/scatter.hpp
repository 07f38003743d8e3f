#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "storage/rows.hpp"

namespace paulium::engine {

/// This rank's rows, sorted into bins by a hash.
struct Bins {
  RowShape shape;
  std::vector<Blocks> blocks;

  /// All rows in one list. The bins are left empty.
  Terms take_all();
};

/// One thread's writer into bins. It keeps one block open for each.
class Scatter {
 public:
  /// Rows that one `salt` put in the same bin are spread again by another. With a salt of 1 and a
  /// power of two of bins, halving their number merges neighbours.
  Scatter(RowShape shape, std::size_t bins, Word salt = 1);

  std::size_t bins() const { return open_.size(); }
  /// Overwrites `hashes`, and does not read them if there is one bin.
  void write(RowSpan rows, Word* hashes);
  /// Closes the open blocks and hands over all that has been written.
  void move_to(std::vector<Blocks>& bins);
  /// Calls `edit(blocks)` for each bin. It may remove rows.
  void edit_bins(const std::function<void(Blocks&)>& edit);
  RowShape shape() const { return shape_; }
  /// The OR of the strings written.
  const std::vector<Word>& support() const { return support_; }

 private:
  struct Cursor {
    Word* next = nullptr;
    Word* end = nullptr;
  };

  template <std::size_t Stride>
  void copy_rows(RowSpan rows, const Word* bins);
  void open_block(std::size_t bin);

  RowShape shape_;
  Word salt_;
  std::vector<Cursor> open_;
  std::vector<Blocks> blocks_;
  std::vector<Word> support_;
};

}  // namespace paulium::engine
