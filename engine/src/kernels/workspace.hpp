#pragma once

#include <cstddef>
#include <cstdint>

#include "storage/memory.hpp"

namespace paulium::engine {

struct Move;
struct NodeTerm;
struct Pair;

/// The coefficients in a tile.
inline constexpr unsigned kLanes = 8;

struct TableSpace {
  Buffer<Word> keys;
  Buffer<std::uint32_t> slots;
};

using TermNumber = std::uint16_t;

/// See `KeyedCoset`.
struct KeyedSpace {
  Buffer<TermNumber> slots;
  /// How many of the slots are 0, unless a coset is `in_use`.
  std::size_t clean_slots = 0;
  bool in_use = false;
  Buffer<Word> masks;
  Buffer<std::uint32_t> keys;
  Buffer<Word> tags;
  Buffer<Word> strings;
  Buffer<double> values;
  Buffer<double> next_values;
  Buffer<std::uint32_t> parents;
  Buffer<const Word*> rows;
};

/// The memory that a kernel works in. It lasts from stage to stage.
struct Workspace {
  /// Strings of scratch that a kernel may use.
  static constexpr std::size_t kScratchStrings = 16;

  TableSpace labels;
  TableSpace strings;
  KeyedSpace keyed;
  Buffer<const Word*> grouped;
  Buffer<std::uint32_t> coset_of;
  Buffer<std::uint32_t> starts;
  Buffer<std::uint32_t> active;
  Buffer<std::uint32_t> indices;
  Buffer<Pair> pairs;
  Buffer<double> values;
  Buffer<Word> rows;
  Buffer<Word> waiting;
  Buffer<Word> present;
  Buffer<Word> marks;
  Buffer<double> offspring;
  Buffer<std::uint32_t> seekers;
  Buffer<Word> syndrome;
  Buffer<Word> frozen;
  /// What the string rules remember of each tile, or each string, of the table.
  Buffer<double> floors;
  Buffer<Word> hashes;
  Buffer<Word> images;
  Buffer<Word> scratch;
  // For a recording.
  Buffer<NodeTerm> nodes;
  Buffer<std::uint32_t> flips;
  Buffer<std::uint32_t> shortlist;
  Buffer<Move> moves;
  Buffer<double> carried;
  /// In a backward sweep: for each step and lane, a sum in units of the stage's `derivative_grid`.
  Word* derivatives = nullptr;
  /// The thread's part of `max_memory`.
  std::size_t budget = SIZE_MAX;
  /// Past this many terms, the table of a mixed stage is split.
  std::size_t most_in_table = SIZE_MAX;
  /// A guess at the size of the next table, where its input does not tell.
  std::size_t last_table_size = 1;
  std::size_t last_cosets = 1;
};

}  // namespace paulium::engine
