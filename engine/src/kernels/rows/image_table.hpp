// A group of permutations as its kernel reads it, for strings in one layout.
//
// Each letter has a cost at each qubit, which rises with the distance from a home qubit. The chosen
// image of a string is a cheapest one, so chosen strings gather there. A large group is not tried
// whole. Scores pick one of the string's own qubits as the anchor, and only the elements that take
// it to its orbit's root are tried, side by side on lanes. A small group is all on the lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// Sums of these may wrap round, which only makes rows wider.
using Cost = std::uint16_t;

/// An entry stands for a qubit that an anchor's element has moved, and has a lane for each element
/// that may follow.
struct ImageLanes {
  /// For each entry: 8, or a multiple of 32. Spare lanes repeat the first.
  std::size_t lanes = 8;
  /// By entry, letter and lane.
  std::vector<Cost> costs;
  /// By entry and lane: the qubit, and its slot in the layout of the images. One that has no slot
  /// has the first of the next word.
  std::vector<Qubit> qubits;
  std::vector<std::uint32_t> slots;
  /// The words of that layout.
  std::size_t words = 1;
  /// By qubit and letter. They break ties between equal costs.
  std::vector<Word> keys;
  /// See `Symmetry::turn`.
  std::vector<std::uint32_t> turns;
  std::uint32_t full_turn = 1;
};

struct ImageAnchor {
  /// The lanes in use, or 0 if the slot cannot be an anchor.
  std::uint32_t lanes = 0;
  /// The turn of its own element, and where those of its lanes start.
  std::uint32_t turn = 0;
  std::uint32_t first_turn = 0;
};

/// A `Layer` in slots. All masks are of the low halves of words.
struct ImageLabels {
  /// The letter of each axis.
  std::vector<Word> axes;
  std::vector<Word> blocks;
  std::vector<Word> tangled;
  /// For each slot, a mask of the others that its gates reach. Empty if there are none.
  std::vector<Word> reach;
  /// For each bit of a string, a mask of its marks. Empty if nothing is tangled.
  std::vector<Word> marks;
};

struct ImageTable {
  PAULIUM_INLINE std::size_t slots() const { return words * kQubitsPerWord; }
  PAULIUM_INLINE const std::uint32_t* entries_of(std::size_t anchor) const {
    return entries.data() + (scores.empty() ? 0 : anchor * slots());
  }
  /// The kernel's, in words.
  PAULIUM_INLINE std::size_t scratch() const { return 48 * words + group->words + 300; }

  const ImageLanes* group = nullptr;
  /// Rows may have fewer.
  std::size_t words = 1;
  /// The last stands for no anchor. It has all of a small group, and the identity of a large one.
  std::vector<ImageAnchor> anchors;
  /// By anchor and slot.
  std::vector<std::uint32_t> entries;
  /// By slot, letter and anchor. Empty for a small group.
  std::vector<Cost> scores;
  /// With no axes, the label is the string.
  ImageLabels labels;
};

struct ChosenImage {
  std::uint32_t anchor;
  std::uint32_t lane;
  std::uint32_t turn;
  /// How many elements leave the string as it is, or 0 for all.
  std::uint32_t fixers;
  /// Whether one of those has a phase, so that no operator has the string.
  bool vanishes;
  bool fits;
};

/// Rows whose images are wanted.
struct ImageBatch {
  const Word* rows;
  std::size_t count;
  std::size_t words;
  /// The words of a row after its string. They are copied.
  std::size_t rest;
  /// The rows that fit go here, each to its own place. It may be `rows`, or null.
  Word* to;
  ChosenImage* found;
};

}  // namespace paulium::engine
