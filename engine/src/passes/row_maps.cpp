#include "passes/row_maps.hpp"

#include <algorithm>

namespace paulium::engine {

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

}  // namespace paulium::engine
