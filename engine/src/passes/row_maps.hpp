// Passes that read each row once, where it lies.
#pragma once

#include <type_traits>
#include <vector>

#include "runtime/run.hpp"

namespace paulium::engine {

/// The rows for which `map(row, new_row)` returns true. Blocks that are not const are freed.
template <class BlockList, class Map>
Terms map_rows(Run& run, BlockList& blocks, RowShape from, RowShape to, Map map) {
  struct alignas(64) Part {
    Terms terms;
  };
  std::vector<Part> parts(run.threads());
  for (Part& part : parts) part.terms.shape = to;
  run.for_each_block(blocks, [&](std::size_t worker, auto& block) {
    Terms& part = parts[worker].terms;
    for_each_row(block.span(), from, [&](const Word* row) {
      if (!map(row, part.add_row())) part.blocks.back().set_rows(part.blocks.back().rows() - 1);
    });
    run.offer_to_spill(part);
    if constexpr (!std::is_const_v<BlockList>) block = Block();
  });
  Terms all{to};
  for (Part& part : parts) append(all.blocks, std::move(part.terms.blocks));
  return all;
}

/// Calls `visit(value, row)` for each row, where `value` is the worker's own.
template <class T, class Visit>
PerWorker<T> fold_rows(Run& run, const Terms& terms, const T& initial, Visit visit) {
  PerWorker<T> parts(run, initial);
  run.for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
    T& part = parts[worker];
    for_each_row(block.span(), terms.shape, [&](const Word* row) { visit(part, row); });
  });
  return parts;
}

/// The OR of the strings of this rank's rows.
std::vector<Word> support_bits(Run& run, const Terms& terms);

Terms copy_rows(Run& run, const Terms& terms);
/// A copy that takes little more room than the rows, which must be in memory.
Terms packed_copy(Run& run, std::span<const RowSpan> rows, RowShape shape);
std::size_t packed_bytes(std::span<const RowSpan> rows, RowShape shape);

}  // namespace paulium::engine
