#include "storage/bins.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace paulium::engine {

Bins::Bins(Terms terms) : Bins(terms.shape, 1) { add(0, std::move(terms.blocks)); }

void Bins::add(std::size_t bin, Blocks blocks) {
  rows_[bin] += count_rows(blocks);
  append(bins_[bin], std::move(blocks));
}

Blocks Bins::take(std::size_t bin) {
  rows_[bin] = 0;
  return std::exchange(bins_[bin], {});
}

std::vector<RowSpan> Bins::spans() const {
  std::vector<RowSpan> all;
  for (const Blocks& bin : bins_) {
    for (const Block& block : bin) all.push_back(block.span());
  }
  return all;
}

void Bins::expect(std::size_t bin) const {
  for (const Block& block : bins_[bin]) block.span().expect();
}

Terms Bins::take_all() {
  if (count() == 1) return {shape_, take(0)};
  Terms terms{shape_};
  std::size_t blocks = 0;
  for (const Blocks& bin : bins_) blocks += bin.size();
  terms.blocks.reserve(blocks);
  for (std::size_t bin = 0; bin < count(); ++bin) {
    for (Block& block : take(bin)) terms.blocks.push_back(std::move(block));
  }
  return terms;
}

void BinWriter::start(RowShape shape, std::size_t bins, Word salt, Spill* spill) {
  shape_ = shape;
  salt_ = salt;
  spill_ = spill;
  rows_ = 0;
  open_.assign(bins, {});
  blocks_.resize(bins);
  for (Blocks& blocks : blocks_) blocks.clear();
  support_.assign(shape.words, 0);
}

void BinWriter::open_block(std::size_t bin) {
  if (spill_ != nullptr) spill_->offer(blocks_[bin], shape_, bins());
  Block& block = blocks_[bin].emplace_back(shape_);
  block.set_rows(block.capacity(shape_));
  open_[bin] = {block.data(), block.data() + block.rows() * shape_.stride()};
}

/// A Stride of 0 means any.
template <std::size_t Stride>
void BinWriter::copy_rows(RowSpan rows, const Word* bins) {
  const std::size_t stride = Stride > 0 ? Stride : shape_.stride();
  constexpr std::size_t kAhead = 12;
  Cursor* const open = open_.data();
  std::array<Word, Stride> seen{};
  for (std::size_t k = 0; k < rows.rows; ++k) {
    const Word* row = rows.data + k * stride;
    if (k + kAhead < rows.rows) __builtin_prefetch(open[bins[k + kAhead]].next, 1);
    Cursor& cursor = open[bins[k]];
    if (cursor.next == cursor.end) open_block(bins[k]);
    Word* const to = cursor.next;
    cursor.next = to + stride;
    __builtin_prefetch(to + 16, 1);
    std::memcpy(to, row, stride * sizeof(Word));
    if constexpr (Stride > 0) {
      for (std::size_t w = 0; w + 1 < Stride; ++w) seen[w] |= row[w];
    } else {
      for (std::size_t w = 0; w < shape_.words; ++w) support_[w] |= row[w];
    }
  }
  for (std::size_t w = 0; w < std::min(Stride, shape_.words); ++w) support_[w] |= seen[w];
}

void BinWriter::write(RowSpan rows, Word* hashes) {
  rows_ += rows.rows;
  const Word count = bins();
  const Word salt = salt_;
  if (count == 1) {
    std::fill_n(hashes, rows.rows, 0);
  } else {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < rows.rows; ++k) hashes[k] = (hashes[k] * salt >> 32) * count >> 32;
  }
  switch (shape_.stride()) {
    case 2:
      return copy_rows<2>(rows, hashes);
    case 3:
      return copy_rows<3>(rows, hashes);
    case 4:
      return copy_rows<4>(rows, hashes);
    case 5:
      return copy_rows<5>(rows, hashes);
    case 6:
      return copy_rows<6>(rows, hashes);
    default:
      return copy_rows<0>(rows, hashes);
  }
}

/// Gives the open block its true number of rows.
Blocks& BinWriter::closed(std::size_t bin) {
  Blocks& blocks = blocks_[bin];
  if (!blocks.empty())
    blocks.back().set_rows((open_[bin].next - blocks.back().data()) / shape_.stride());
  return blocks;
}

void BinWriter::edit_bins(const std::function<void(Blocks&)>& edit) {
  rows_ = 0;
  for (std::size_t bin = 0; bin < blocks_.size(); ++bin) {
    Blocks& blocks = closed(bin);
    edit(blocks);
    rows_ += count_rows(blocks);
    open_[bin] = {};
    if (blocks.empty()) continue;
    Block& last = blocks.back();
    open_[bin].next = last.data() + last.rows() * shape_.stride();
    last.set_rows(last.capacity(shape_));
    open_[bin].end = last.data() + last.rows() * shape_.stride();
  }
}

Blocks BinWriter::gather(std::span<BinWriter* const> writers, std::size_t bin, Blocks room) {
  // Short lists keep their room. Many threads would otherwise free what others had allocated.
  constexpr std::size_t kShortList = 8;
  if (writers.size() == 1) return std::exchange(writers[0]->closed(bin), {});
  std::size_t count = 0;
  for (const BinWriter* writer : writers) count += writer->blocks_in(bin);
  Blocks all = std::move(room);
  all.reserve(count);
  for (BinWriter* writer : writers) {
    Blocks& blocks = writer->closed(bin);
    for (Block& block : blocks) all.push_back(std::move(block));
    blocks.clear();
    if (blocks.capacity() > kShortList) blocks = Blocks();
  }
  return all;
}

}  // namespace paulium::engine
