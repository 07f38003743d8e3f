// Terms in memory or on disk. A row is the words of a string and then the doubles of its
// coefficient.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "paulium/algebra/labels.hpp"
#include "storage/numbers.hpp"

namespace paulium::engine {

class Block;
class SpillFile;

struct RowShape {
  std::size_t words = 1;
  Numbers numbers = Numbers::real;

  PAULIUM_INLINE std::size_t values() const { return doubles_in(numbers); }
  PAULIUM_INLINE std::size_t carried() const { return carried_in(numbers); }
  PAULIUM_INLINE std::size_t stride() const { return words + values() + carried(); }
  std::size_t bytes() const { return stride() * sizeof(Word); }
  bool operator==(const RowShape&) const = default;
};

inline Complex coefficient(const Word* row, RowShape shape) {
  return {as_double(row[shape.words]),
          is_complex(shape.numbers) ? as_double(row[shape.words + 1]) : 0.0};
}
/// A tangent becomes 0.
inline void set_coefficient(Word* row, RowShape shape, Complex value) {
  row[shape.words] = as_word(value.real());
  if (shape.values() > 1)
    row[shape.words + 1] = is_complex(shape.numbers) ? as_word(value.imag()) : 0;
}

PAULIUM_INLINE double size_of(const Word* row, RowShape shape) {
  if (!is_complex(shape.numbers)) return __builtin_fabs(as_double(row[shape.words]));
  const std::array value{as_double(row[shape.words]), as_double(row[shape.words + 1])};
  return size_of<Numbers::complex>(value.data());
}
inline double size_with_tangent(const Word* row, RowShape shape) {
  return size_of(row, has_tangent(shape.numbers) ? RowShape{shape.words, Numbers::complex} : shape);
}

template <class String>
PAULIUM_PORTABLE std::size_t weight_of(String string, std::size_t words) {
  std::size_t weight = 0;
  for (std::size_t w = 0; w < words; ++w) weight += count_bits(occupied_bits(string[w]));
  return weight;
}

/// Rows that lie one after another, in a block or a receive buffer.
struct RowSpan {
  const Word* data;
  std::size_t rows;
  /// For rows on disk: where they are, and their words.
  const SpillFile* file = nullptr;
  std::size_t words = 0;

  /// Starts to read rows that are on disk.
  void expect() const;
  /// Rows on disk that have been read through `data` count as the process's memory until this is
  /// called, or the system needs the room.
  void release() const;
  /// A copy in memory of rows that are on disk. It is faster than reading through `data`. Throws
  /// FileError.
  std::vector<Block> read() const;
  /// The same for any rows, into just enough room.
  void copy_to(std::span<Word> room) const;
};

/// Owns room for some rows, or rows on disk, which cannot be changed.
class Block {
 public:
  Block() = default;
  /// From the pool, unless the rows are too long for it.
  explicit Block(RowShape shape);
  /// Just large enough, for sums that are smaller than a block of the pool.
  static Block copy_of(RowSpan rows, RowShape shape);
  /// A copy of the rows of other blocks. Throws FileError.
  static Block on_disk(SpillFile& file, std::span<const Block> blocks, RowShape shape);

  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Block() {
    if (data_ != nullptr) free();
  }

  Word* data() const { return data_; }
  std::size_t rows() const { return rows_; }
  void set_rows(std::size_t rows) { rows_ = static_cast<std::uint32_t>(rows); }
  std::size_t capacity(RowShape shape) const {
    return is_on_disk() ? rows_ : words_ / shape.stride();
  }
  RowSpan span() const { return {data_, rows_, file_, words_}; }
  bool is_on_disk() const { return file_ != nullptr; }
  /// Frees it. Nothing may have been read through the address of rows on disk.
  void forget();
  /// Adds its rows to a list, in memory, and is left empty. Throws FileError.
  void move_to_memory(std::vector<Block>& blocks);

 private:
  void allocate(std::size_t words);
  void free() noexcept;
  void swap(Block& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(rows_, other.rows_);
    std::swap(words_, other.words_);
    std::swap(file_, other.file_);
  }

  Word* data_ = nullptr;
  std::uint32_t rows_ = 0;
  std::uint32_t words_ = 0;
  SpillFile* file_ = nullptr;
};

using Blocks = std::vector<Block>;

std::size_t count_rows(const Blocks& blocks);
std::size_t count_rows(std::span<const RowSpan> spans);
std::vector<RowSpan> spans_of(const Blocks& blocks);
void append(Blocks& to, Blocks&& from);
bool any_on_disk(const Blocks& blocks);
void move_to_memory(Blocks& blocks);

/// Rows of one shape, in no order.
struct Terms {
  RowShape shape;
  Blocks blocks{};

  std::size_t size() const { return count_rows(blocks); }

  /// Room for one more row.
  Word* add_row() {
    if (blocks.empty() || blocks.back().rows() == blocks.back().capacity(shape)) {
      blocks.emplace_back(shape);
    }
    Block& block = blocks.back();
    block.set_rows(block.rows() + 1);
    return block.data() + (block.rows() - 1) * shape.stride();
  }
  /// Copies rows that are in memory.
  void add_rows(RowSpan rows);
};

template <class Visit>
void for_each_row(RowSpan span, RowShape shape, Visit&& visit) {
  for (std::size_t k = 0; k < span.rows; ++k) visit(span.data + k * shape.stride());
}

template <class Visit>
void for_each_row(const Terms& terms, Visit&& visit) {
  for (const Block& block : terms.blocks) {
    for_each_row(block.span(), terms.shape, visit);
    block.span().release();
  }
}

/// Packs the rows that pass `keep`, which may change them, into the first blocks, and frees the
/// others.
template <class Keep>
void retain_rows(Blocks& blocks, RowShape shape, Keep keep) {
  move_to_memory(blocks);
  std::size_t filling = 0;
  std::size_t filled = 0;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    Word* const end = blocks[k].data() + blocks[k].rows() * shape.stride();
    for (Word* row = blocks[k].data(); row != end; row += shape.stride()) {
      if (!keep(row)) continue;
      if (filled == blocks[filling].capacity(shape))
        blocks[filling++].set_rows(std::exchange(filled, 0));
      Word* to = blocks[filling].data() + filled++ * shape.stride();
      for (std::size_t w = 0; w < shape.stride(); ++w) to[w] = row[w];
    }
  }
  if (filled > 0) blocks[filling++].set_rows(filled);
  blocks.resize(filling);
}

/// Copies a row to another shape. What is added is zero, and what is cut must be.
inline void reshape_row(const Word* from, RowShape old_shape, Word* to, RowShape shape) {
  for (std::size_t w = 0; w < shape.words; ++w) to[w] = w < old_shape.words ? from[w] : 0;
  for (std::size_t v = 0; v < shape.stride() - shape.words; ++v) {
    to[shape.words + v] = v < old_shape.stride() - old_shape.words ? from[old_shape.words + v] : 0;
  }
}

/// The same for many rows.
void reshape_rows(RowSpan rows, RowShape old_shape, Word* to, RowShape shape);

}  // namespace paulium::engine
