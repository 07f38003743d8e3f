#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "storage/spill.hpp"

namespace paulium::engine {

/// This rank's rows, sorted into bins by a hash.
class Bins {
 public:
  Bins() = default;
  Bins(RowShape shape, std::size_t count) : shape_(shape), bins_(count), rows_(count) {}
  /// All in one bin.
  explicit Bins(Terms terms);

  RowShape shape() const { return shape_; }
  std::size_t count() const { return bins_.size(); }
  std::size_t rows_in(std::size_t bin) const { return rows_[bin]; }
  /// All rows, to be read before the bins next change.
  std::vector<RowSpan> spans() const;

  // Threads may call these on different bins at once.
  void add(std::size_t bin, Blocks blocks);
  Blocks take(std::size_t bin);
  /// Starts to read what it has on disk.
  void expect(std::size_t bin) const;

  /// All rows in one list. The bins are left empty.
  Terms take_all();

 private:
  RowShape shape_;
  std::vector<Blocks> bins_;
  std::vector<std::size_t> rows_;
};

/// One thread's writer into bins. It keeps one block open for each.
class BinWriter {
 public:
  /// Rows that one `salt` put in the same bin are spread again by another. With a salt of 1 and a
  /// power of two of bins, halving their number merges neighbours.
  void start(RowShape shape, std::size_t bins, Word salt = 1, Spill* spill = nullptr);

  std::size_t bins() const { return open_.size(); }
  std::size_t blocks_in(std::size_t bin) const { return blocks_[bin].size(); }
  /// Those that it holds.
  std::size_t rows() const { return rows_; }
  /// Overwrites `hashes`, and does not read them if there is one bin.
  void write(RowSpan rows, Word* hashes);
  /// Hands over what the writers have in a bin, in their order. Threads may call it for different
  /// bins at once.
  static Blocks gather(std::span<BinWriter* const> writers, std::size_t bin, Blocks room = {});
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
  Blocks& closed(std::size_t bin);

  RowShape shape_;
  Word salt_ = 1;
  Spill* spill_ = nullptr;
  std::size_t rows_ = 0;
  std::vector<Cursor> open_;
  std::vector<Blocks> blocks_;
  std::vector<Word> support_;
};

}  // namespace paulium::engine
