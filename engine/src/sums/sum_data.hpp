// What a PauliSum holds, and the passes that most operations on one are made of.
#pragma once

#include <cmath>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "paulium/engine/pauli_sum.hpp"
#include "runtime/crew.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

struct SumData {
  SumData() = default;
  SumData(const SumData&) = delete;
  SumData& operator=(const SumData&) = delete;

  Width width;
  Layout layout;
  /// This rank's part. It is complex on every rank if any coefficient is.
  std::shared_ptr<const Terms> terms;
  Comm comm;
  /// Over all ranks.
  std::size_t size = 0;

  /// A hash table of this rank's rows, built by the first lookup.
  mutable std::vector<const Word*> index;
  mutable std::once_flag index_built;
};

/// Collective. Makes a sum of distinct rows. It stores them as reals if they all are, and throws
/// std::overflow_error if one is not finite.
PauliSum make_sum(Run& run, Width width, Layout layout, Terms terms);

/// The ranks on which operands meet. Throws std::invalid_argument if they are spread differently.
Comm common_comm(const Comm& a, const Comm& b);

/// The OR of the strings of this rank's rows.
std::vector<Word> support_bits(Run& run, const Terms& terms);
/// Collective. The OR of the strings.
PauliString support_of(Run& run, const PauliSum& sum);
/// Collective. The canonical layout for the qubits that either uses.
Layout common_layout(Run& run, const PauliSum& a, const PauliSum& b);
/// Collective. The qubits on which some term acts, in rising order.
std::vector<Qubit> qubits_in_use(Run& run, const PauliSum& sum);

/// Within a pass: writes this rank's share of a sum, in another layout and times a real factor.
/// Each rank takes a part of a sum that is not spread.
void write_share(Crew& crew, const PauliSum& sum, const Layout& layout, double factor = 1);

/// Collective. This rank's share of a sum, as rows in another layout.
Terms share_of(Run& run, const PauliSum& sum, const Layout& layout);
/// Collective. Those rows as a sum on the run's ranks.
PauliSum copy_into(Run& run, const PauliSum& sum, const Layout& layout);

/// The rows of a sum that `make_sum` made, in its layout. They are copied only if it is shared.
Terms reclaim(Run& run, PauliSum sum);
Terms copy_rows(Run& run, const Terms& terms);

/// The same rows, not copied, with another width and other qubits in their slots.
PauliSum relabelled(const PauliSum& sum, Width width, Layout layout);

/// This rank's row with the given string, or null. The first call builds an index.
const Word* find_row(const SumData& data, const Word* string);

/// Throws std::invalid_argument, saying that `name()` is NaN or infinite.
template <class Name>
void check_finite(Complex value, Name name) {
  if (std::isfinite(value.real()) && std::isfinite(value.imag())) return;
  const bool nan = std::isnan(value.real()) || std::isnan(value.imag());
  throw std::invalid_argument(std::string(name()) + (nan ? " is NaN" : " is infinite"));
}

/// Brings rows with the same string together, wherever they are written.
struct Shuffle {
  RowShape shape;
  /// About how many there are, over all ranks.
  std::size_t rows = 0;
  /// Changes rows before they are binned.
  std::function<void(Word*, std::size_t)> edit{};
  /// Runs on each bucket.
  std::function<void(Bucket, Worker&)> kernel;

  /// Collective. Runs `write` as a pass, and returns what the kernel writes.
  Terms operator()(Crew& crew, const std::function<void()>& write) const;
};

/// Collective. Adds up the rows that have the same string, wherever they are.
Terms merge_rows(Crew& crew, Terms terms);

/// Collective. Moves rows between ranks if one holds much more than the mean.
Terms balance(Crew& crew, Terms terms);

/// A hash of a row's string that does not depend on the layout.
Word portable_hash(const Layout& layout, const Word* row);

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

}  // namespace paulium::engine
