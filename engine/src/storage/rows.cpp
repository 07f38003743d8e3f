#include "storage/rows.hpp"

#include <algorithm>
#include <iterator>

#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {

Block::Block(RowShape shape) { allocate(std::max(kBlockWords, 4 * shape.stride())); }

Block Block::copy_of(RowSpan rows, RowShape shape) {
  Block block;
  block.allocate(rows.rows * shape.stride());
  block.set_rows(rows.rows);
  std::copy_n(rows.data, block.words_, block.data_);
  return block;
}

void Block::allocate(std::size_t words) {
  if (words == kBlockWords) {
    data_ = take_block();
  } else {
    require_memory(words * sizeof(Word));
    data_ = new Word[words];
    count_memory(static_cast<std::ptrdiff_t>(words * sizeof(Word)));
  }
  words_ = static_cast<std::uint32_t>(words);
}

Block::~Block() {
  if (words_ == kBlockWords) {
    return_block(data_);
  } else if (data_ != nullptr) {
    delete[] data_;
    count_memory(-static_cast<std::ptrdiff_t>(words_ * sizeof(Word)));
  }
}

std::size_t count_rows(const Blocks& blocks) {
  std::size_t rows = 0;
  for (const Block& block : blocks) rows += block.rows();
  return rows;
}

std::size_t count_rows(std::span<const RowSpan> spans) {
  std::size_t rows = 0;
  for (const RowSpan& span : spans) rows += span.rows;
  return rows;
}

std::vector<RowSpan> spans_of(const Blocks& blocks) {
  std::vector<RowSpan> spans;
  spans.reserve(blocks.size());
  for (const Block& block : blocks) spans.push_back(block.span());
  return spans;
}

void append(Blocks& to, Blocks&& from) {
  if (to.empty()) {
    to = std::move(from);
    return;
  }
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from = Blocks();
}

void reshape_rows(RowSpan rows, RowShape old_shape, Word* to, RowShape shape) {
  // Column by column, so that the inner loops are long.
  const std::size_t old_stride = old_shape.stride();
  const std::size_t stride = shape.stride();
  const auto copy_column = [&](std::size_t from, std::size_t column) {
    for (std::size_t k = 0; k < rows.rows; ++k)
      to[k * stride + column] = rows.data[k * old_stride + from];
  };
  std::fill_n(to, rows.rows * stride, 0);
  for (std::size_t w = 0; w < std::min(shape.words, old_shape.words); ++w) copy_column(w, w);
  for (std::size_t v = 0; v < std::min(stride - shape.words, old_stride - old_shape.words); ++v) {
    copy_column(old_shape.words + v, shape.words + v);
  }
}

}  // namespace paulium::engine
