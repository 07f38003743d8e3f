#include "passes/row_maps.hpp"

#include <algorithm>

#include "storage/block_pool.hpp"

namespace paulium::engine {
namespace {

/// Whether a copy should have a block of just its size.
bool is_short(RowSpan span, RowShape shape) {
  return 2 * span.rows * shape.bytes() <= kBlockBytes || shape.bytes() > kBlockBytes / 2;
}

}  // namespace

std::vector<Word> support_bits(Run& run, const Terms& terms) {
  std::vector<Word> support(terms.shape.words);
  const auto add = [&](std::vector<Word>& bits, const Word* row) {
    for (std::size_t w = 0; w < support.size(); ++w) {
      if ((row[w] & ~bits[w]) != 0) bits[w] |= row[w];
    }
  };
  fold_rows(run, terms, support, add).for_each([&](const std::vector<Word>& part) {
    add(support, part.data());
  });
  return support;
}

Terms copy_rows(Run& run, const Terms& terms) {
  if (run.spill() != nullptr || any_on_disk(terms.blocks)) {
    return map_rows(run, terms.blocks, terms.shape, terms.shape, [&](const Word* row, Word* to) {
      std::copy_n(row, terms.shape.stride(), to);
      return true;
    });
  }
  Terms copy{terms.shape, Blocks(terms.blocks.size())};
  run.for_each_block(terms.blocks, [&](std::size_t /*worker*/, const Block& block) {
    Block& mine = copy.blocks[&block - terms.blocks.data()] = Block(terms.shape);
    mine.set_rows(block.rows());
    std::copy_n(block.data(), block.rows() * terms.shape.stride(), mine.data());
  });
  return copy;
}

Terms packed_copy(Run& run, std::span<const RowSpan> rows, RowShape shape) {
  Terms copy{shape, Blocks(rows.size())};
  run.for_each_block(rows, [&](std::size_t /*worker*/, const RowSpan& span) {
    Block& block = copy.blocks[&span - rows.data()];
    if (is_short(span, shape)) {
      block = Block::copy_of(span, shape);
    } else {
      (block = Block(shape)).set_rows(span.rows);
      std::copy_n(span.data, span.rows * shape.stride(), block.data());
    }
  });
  return copy;
}

std::size_t packed_bytes(std::span<const RowSpan> rows, RowShape shape) {
  std::size_t bytes = 0;
  for (const RowSpan span : rows)
    bytes += 2 * sizeof(Block) + (is_short(span, shape) ? span.rows * shape.bytes() : kBlockBytes);
  return bytes;
}

}  // namespace paulium::engine
