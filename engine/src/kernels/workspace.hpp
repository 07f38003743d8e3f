// The memory that one thread's kernels work in. It lasts from stage to stage. Each part belongs to
// the one class or function that its comment names.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/row_list.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

struct Move;
struct NodeTerm;

using Index = std::uint32_t;

/// The numbers of two strings or rows.
struct Pair {
  Index first;
  Index second;
};

/// `StringTable`.
struct TableSpace {
  Buffer<Word> keys;
  Buffer<Index> slots;
};

/// `Cosets`.
struct CosetSpace {
  TableSpace labels;
  Buffer<const Word*> rows;
  Buffer<Index> coset_of, places, starts, active;
  Buffer<Word> batch, steps, scratch;
  /// A guess at the number of cosets in the next bucket.
  std::size_t last_count = 1;
};

/// `Coefficients`.
struct ColumnSpace {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): kernels must not share out-of-line members.
  Buffer<double> values[2][2], children[2], floors;
  Buffer<Word> hashes;
  Buffer<Index> parents, flips;
};

/// `KeyedStrings`.
struct KeySpace {
  Buffer<Word> strings, tags, masks;
  Buffer<Index> keys, slots;
  /// How many of the slots are known to be 0.
  std::size_t clean_slots = 0;
};

/// `Presence`.
struct PresenceSpace {
  Buffer<Index> hashes;
  Buffer<Word> bits;
};

/// `HashedStrings`.
struct HashSpace {
  TableSpace table;
  PresenceSpace presence;
  Buffer<Word> marks, scratch;
  Buffer<Index> seekers, listed;
  Buffer<Pair> pairs;
};

/// `TermList`.
template <class StringSpace>
struct ListSpace {
  StringSpace strings;
  ColumnSpace columns;
  Buffer<Word> scratch;
};

/// `PairKernel`.
struct PairSpace {
  ListSpace<KeySpace> keyed;
  ListSpace<HashSpace> hashed;
  CosetSpace parts;
  Partition of_turn;
  RowList between[2];  // NOLINT(modernize-avoid-c-arrays): no out-of-line members
  Buffer<Word> frozen, waiting, scratch;
};

/// `BlockKernel`.
struct BlockSpace {
  TableSpace table;
  Buffer<Word> rows, present, scratch;
  Buffer<double> vectors;
};

/// `CenteredKernel`.
struct CenteredSpace {
  TableSpace terms, rests;
  Buffer<double> values, results;
  Buffer<Index> occupied, touched, groups, members, parents, children;
  Buffer<std::uint8_t> codes;
  Buffer<Word> present, scratch;
};

/// `PairPullBack` and `BlockPullBack`.
struct PullBackSpace {
  Buffer<const Word*> before, after;
  Buffer<Index> all_steps;
  /// For each step: the end of the list before it, or where its part of the log starts.
  Buffer<std::size_t> ends;
  Buffer<double> log, worths, next, partners;
  Buffer<Word> strings, frozen;
};

/// `merge` and `merge_unordered`.
struct MergeSpace {
  TableSpace table;
  Buffer<Index> numbers;
  Buffer<double> sums;
};

/// `ClassProduct` and `ActionProduct`.
struct ProductSpace {
  TableSpace table;
  Buffer<Pair> pairs;
  Buffer<double> sums;
  Buffer<Word> firing, scratch;
  /// A guess at the size of the next class.
  std::size_t last_size = 1;
};

/// `RecordKernel` and its parts.
struct RecordSpace {
  TableSpace table;
  Buffer<NodeTerm> nodes;
  Buffer<Move> moves;
  Buffer<double> values, sizes, carried;
  Buffer<Index> flips, chosen, shortlist;
  Buffer<Word> scratch;
};

struct Workspace {
  CosetSpace cosets;
  PairSpace pairs;
  BlockSpace blocks;
  CenteredSpace centered;
  PullBackSpace pulling;
  MergeSpace merging;
  ProductSpace products;
  RecordSpace recording;

  /// Past this many terms, the list of a mixed stage is split.
  std::size_t most_in_list = SIZE_MAX;
  /// A key of this many bits is too long.
  std::size_t key_bits = speed_switches.key_bits.size;
};

}  // namespace paulium::engine
