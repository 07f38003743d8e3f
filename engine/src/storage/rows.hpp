// Terms in memory. A row is the words of a string and then the doubles of its coefficient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "paulium/algebra/labels.hpp"
#include "paulium/algebra/words.hpp"

namespace paulium::engine {

struct RowShape {
  std::size_t words = 1;
  /// 1 for a real coefficient and 2 for a complex one. A gradient has others (kernels/numbers.hpp).
  std::size_t values = 1;

  PAULIUM_INLINE std::size_t stride() const { return words + values; }
  std::size_t bytes() const { return stride() * sizeof(Word); }
  bool operator==(const RowShape&) const = default;
};

PAULIUM_INLINE double as_double(Word word) { return __builtin_bit_cast(double, word); }
/// Stores -0 as +0, so that equal sums have equal bits.
PAULIUM_INLINE Word as_word(double value) { return __builtin_bit_cast(Word, value + 0.0); }

inline Complex coefficient(const Word* row, RowShape shape) {
  return {as_double(row[shape.words]), shape.values > 1 ? as_double(row[shape.words + 1]) : 0.0};
}
inline void set_coefficient(Word* row, RowShape shape, Complex value) {
  row[shape.words] = as_word(value.real());
  if (shape.values > 1) row[shape.words + 1] = as_word(value.imag());
}

/// A part of a complex number past this, or under its inverse, is scaled before it is squared.
inline constexpr double kSquareLimit = 0x1p500;
inline constexpr double kSquareScale = 0x1p600;

/// |re + i im| in operations that round alike at every SIMD level.
PAULIUM_INLINE double magnitude(double re, double im) {
  const double larger =
      __builtin_fabs(re) > __builtin_fabs(im) ? __builtin_fabs(re) : __builtin_fabs(im);
  if (larger <= kSquareLimit && larger >= 1 / kSquareLimit)
    return __builtin_sqrt(re * re + im * im);
  const double scale = larger > kSquareLimit ? 1 / kSquareScale : kSquareScale;
  return __builtin_sqrt((scale * re) * (scale * re) + (scale * im) * (scale * im)) / scale;
}
template <unsigned C>
PAULIUM_INLINE double magnitude(const double* parts, std::size_t apart = 1) {
  return C == 1 ? __builtin_fabs(parts[0]) : magnitude(parts[0], parts[(C > 1 ? 1 : 0) * apart]);
}
PAULIUM_INLINE double magnitude(const Word* row, RowShape shape) {
  const double re = as_double(row[shape.words]);
  return shape.values == 1 ? __builtin_fabs(re) : magnitude(re, as_double(row[shape.words + 1]));
}

PAULIUM_INLINE std::size_t weight_of(const Word* string, std::size_t words) {
  std::size_t weight = 0;
  for (std::size_t w = 0; w < words; ++w) weight += count_bits(occupied_bits(string[w]));
  return weight;
}

/// Rows that lie one after another, in a block or a receive buffer.
struct RowSpan {
  const Word* data;
  std::size_t rows;
};

/// Owns room for some rows.
class Block {
 public:
  Block() = default;
  /// From the pool, unless the rows are too long for it.
  explicit Block(RowShape shape);
  /// Just large enough, for sums that are smaller than a block of the pool.
  static Block copy_of(RowSpan rows, RowShape shape);

  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Block();

  Word* data() const { return data_; }
  std::size_t rows() const { return rows_; }
  void set_rows(std::size_t rows) { rows_ = static_cast<std::uint32_t>(rows); }
  std::size_t capacity(RowShape shape) const { return words_ / shape.stride(); }
  RowSpan span() const { return {data_, rows_}; }

 private:
  void allocate(std::size_t words);
  void swap(Block& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(rows_, other.rows_);
    std::swap(words_, other.words_);
  }

  Word* data_ = nullptr;
  std::uint32_t rows_ = 0;
  std::uint32_t words_ = 0;
};

using Blocks = std::vector<Block>;

std::size_t count_rows(const Blocks& blocks);
std::size_t count_rows(std::span<const RowSpan> spans);
std::vector<RowSpan> spans_of(std::span<const Blocks> lists);
void append(Blocks& to, Blocks&& from);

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
};

template <class Visit>
void for_each_row(RowSpan span, RowShape shape, Visit&& visit) {
  for (std::size_t k = 0; k < span.rows; ++k) visit(span.data + k * shape.stride());
}

template <class Visit>
void for_each_row(const Terms& terms, Visit&& visit) {
  for (const Block& block : terms.blocks) for_each_row(block.span(), terms.shape, visit);
}

/// Packs the rows that pass `keep` into the first blocks, and frees the others.
template <class Keep>
void retain_rows(Blocks& blocks, RowShape shape, Keep keep) {
  std::size_t filling = 0;
  std::size_t filled = 0;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    for_each_row(blocks[k].span(), shape, [&](const Word* row) {
      if (!keep(row)) return;
      if (filled == blocks[filling].capacity(shape))
        blocks[filling++].set_rows(std::exchange(filled, 0));
      Word* to = blocks[filling].data() + filled++ * shape.stride();
      for (std::size_t w = 0; w < shape.stride(); ++w) to[w] = row[w];
    });
  }
  if (filled > 0) blocks[filling++].set_rows(filled);
  blocks.resize(filling);
}

/// Copies a row to another shape. What is added is zero, and what is cut must be.
inline void reshape_row(const Word* from, RowShape old_shape, Word* to, RowShape shape) {
  for (std::size_t w = 0; w < shape.words; ++w) to[w] = w < old_shape.words ? from[w] : 0;
  for (std::size_t v = 0; v < shape.values; ++v) {
    to[shape.words + v] = v < old_shape.values ? from[old_shape.words + v] : 0;
  }
}

}  // namespace paulium::engine
