#include "storage/bins.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace paulium::engine {

Bins::Bins(Terms terms) : Bins(terms.shape, 1) { bins_[0] = std::move(terms.blocks); }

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
  Terms terms{shape_};
  for (Blocks& bin : bins_) append(terms.blocks, std::exchange(bin, {}));
  return terms;
}

BinWriter::BinWriter(RowShape shape, std::size_t bins, Word salt, Spill* spill)
    : shape_(shape),
      salt_(salt),
      spill_(spill),
      open_(bins),
      blocks_(bins),
      support_(shape.words) {}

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

void BinWriter::edit_bins(const std::function<void(Blocks&)>& edit) {
  for (std::size_t bin = 0; bin < blocks_.size(); ++bin) {
    Blocks& blocks = blocks_[bin];
    if (!blocks.empty()) {
      blocks.back().set_rows((open_[bin].next - blocks.back().data()) / shape_.stride());
    }
    edit(blocks);
    open_[bin] = {};
    if (blocks.empty()) continue;
    Block& last = blocks.back();
    open_[bin].next = last.data() + last.rows() * shape_.stride();
    last.set_rows(last.capacity(shape_));
    open_[bin].end = last.data() + last.rows() * shape_.stride();
  }
}

void BinWriter::move_to(Bins& bins) {
  std::size_t bin = 0;
  edit_bins([&](Blocks& blocks) { bins.add(bin++, std::exchange(blocks, {})); });
}

}  // namespace paulium::engine
