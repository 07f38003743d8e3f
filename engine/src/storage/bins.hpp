#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "storage/spill.hpp"

namespace paulium::engine {

/// This rank's rows, sorted into bins by a hash.
class Bins {
 public:
  Bins() = default;
  Bins(RowShape shape, std::size_t count) : shape_(shape), bins_(count) {}
  /// All in one bin.
  explicit Bins(Terms terms);

  RowShape shape() const { return shape_; }
  std::size_t count() const { return bins_.size(); }
  std::size_t rows_in(std::size_t bin) const { return count_rows(bins_[bin]); }
  /// All rows, to be read before the bins next change.
  std::vector<RowSpan> spans() const;

  // Threads may call these on different bins at once.
  void add(std::size_t bin, Blocks blocks) { append(bins_[bin], std::move(blocks)); }
  Blocks take(std::size_t bin) { return std::exchange(bins_[bin], {}); }
  /// Starts to read what it has on disk.
  void expect(std::size_t bin) const;

  /// All rows in one list. The bins are left empty.
  Terms take_all();

 private:
  RowShape shape_;
  std::vector<Blocks> bins_;
};

/// One thread's writer into bins. It keeps one block open for each.
class BinWriter {
 public:
  /// Rows that one `salt` put in the same bin are spread again by another. With a salt of 1 and a
  /// power of two of bins, halving their number merges neighbours.
  BinWriter(RowShape shape, std::size_t bins, Word salt = 1, Spill* spill = nullptr);

  std::size_t bins() const { return open_.size(); }
  /// Overwrites `hashes`, and does not read them if there is one bin.
  void write(RowSpan rows, Word* hashes);
  /// Closes the open blocks and hands over all that has been written.
  void move_to(Bins& bins);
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
  Spill* spill_;
  std::vector<Cursor> open_;
  std::vector<Blocks> blocks_;
  std::vector<Word> support_;
};

}  // namespace paulium::engine
