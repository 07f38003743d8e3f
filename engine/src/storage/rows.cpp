#include "storage/rows.hpp"

#include <algorithm>
#include <iterator>

#include "storage/block_pool.hpp"
#include "storage/memory.hpp"
#include "storage/spill_file.hpp"

namespace paulium::engine {
namespace {

/// With the spare room of the lists.
constexpr std::ptrdiff_t kBytesToListExtent = 2 * sizeof(Block);

}  // namespace

void RowSpan::expect() const {
  if (file != nullptr) file->expect({data, words});
}

void RowSpan::release() const {
  if (file != nullptr) SpillFile::release({data, words});
}

void RowSpan::copy_to(std::span<Word> room) const {
  if (file != nullptr) return file->read(data, {room});
  std::copy_n(data, room.size(), room.data());
}

Blocks RowSpan::read() const {
  Blocks blocks;
  if (rows == 0) return blocks;
  // Only the stride matters.
  const RowShape shape{words / rows - 1};
  SpillFile::Pieces pieces;
  for (std::size_t left = rows; left > 0;) {
    Block& part = blocks.emplace_back(shape);
    part.set_rows(std::min(left, part.capacity(shape)));
    pieces.emplace_back(part.data(), part.rows() * shape.stride());
    left -= part.rows();
  }
  file->read(data, pieces);
  return blocks;
}

Block::Block(RowShape shape) { allocate(std::max(kBlockWords, 4 * shape.stride())); }

Block Block::copy_of(RowSpan rows, RowShape shape) {
  Block block;
  block.allocate(rows.rows * shape.stride());
  block.set_rows(rows.rows);
  std::copy_n(rows.data, block.words_, block.data_);
  return block;
}

Block Block::on_disk(SpillFile& file, std::span<const Block> blocks, RowShape shape) {
  SpillFile::Pieces pieces;
  pieces.reserve(blocks.size() + 1);
  Block block;
  for (const Block& part : blocks) {
    pieces.emplace_back(part.data_, part.rows_ * shape.stride());
    block.rows_ += part.rows_;
  }
  block.data_ = file.write(std::move(pieces));
  block.words_ = static_cast<std::uint32_t>(block.rows_ * shape.stride());
  block.file_ = &file;
  count_memory(kBytesToListExtent);
  return block;
}

void Block::move_to_memory(Blocks& blocks) {
  if (!is_on_disk()) return blocks.push_back(std::move(*this));
  append(blocks, span().read());
  forget();
}

void Block::forget() {
  // With no rows, there is nothing to release.
  rows_ = 0;
  *this = Block();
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

void Block::free() noexcept {
  if (is_on_disk()) {
    if (rows_ > 0) span().release();
    file_->free({data_, words_});
    count_memory(-kBytesToListExtent);
  } else if (words_ == kBlockWords) {
    return_block(data_);
  } else {
    delete[] data_;
    count_memory(-static_cast<std::ptrdiff_t>(words_ * sizeof(Word)));
  }
}

void Terms::add_rows(RowSpan rows) {
  while (rows.rows > 0) {
    Word* const to = add_row();
    Block& last = blocks.back();
    const std::size_t count = std::min(rows.rows, last.capacity(shape) - last.rows() + 1);
    last.set_rows(last.rows() + count - 1);
    std::copy_n(rows.data, count * shape.stride(), to);
    rows = {rows.data + count * shape.stride(), rows.rows - count};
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

bool any_on_disk(const Blocks& blocks) {
  return std::any_of(blocks.begin(), blocks.end(),
                     [](const Block& block) { return block.is_on_disk(); });
}

void move_to_memory(Blocks& blocks) {
  if (!any_on_disk(blocks)) return;
  Blocks all;
  for (Block& block : blocks) block.move_to_memory(all);
  blocks = std::move(all);
}

void reshape_rows(RowSpan rows, RowShape old_shape, Word* to, RowShape shape) {
  // Column by column, so that the inner loops are long.
  const std::size_t old_stride = old_shape.stride();
  const std::size_t stride = shape.stride();
  const std::size_t count = rows.rows;
  for (std::size_t column = 0; column < stride; ++column) {
    const bool in_string = column < shape.words;
    const std::size_t from = in_string ? column : column - shape.words + old_shape.words;
    const bool is_new = from >= (in_string ? old_shape.words : old_stride);
    static constexpr Word kZero = 0;
    const Word* const source = is_new ? &kZero : rows.data + from;
    const std::size_t step = is_new ? 0 : old_stride;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) to[k * stride + column] = source[k * step];
  }
}

}  // namespace paulium::engine
