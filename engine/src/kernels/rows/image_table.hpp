// A group of permutations as its kernel reads it, for strings in one layout.
//
// An X or Z bit has a cost at each qubit, which rises with the distance from a home qubit. The
// chosen image of a string is a cheapest one, so chosen strings gather there. A large group is not
// tried whole. Scores pick one of the string's own qubits as the anchor, and only the elements that
// take it to its orbit's root are tried, side by side on lanes. A small group is all on the lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "paulium/algebra/words.hpp"
#include "storage/counted_vector.hpp"

namespace paulium::engine {

/// Sums of these may wrap round, which only makes rows wider.
using Cost = std::uint16_t;

/// An entry stands for a bit that an anchor's element has moved, and has a lane for each element
/// that may follow. It is known by the place of its first lane. Entry 0 stands for no bit.
struct ImageLanes {
  /// For each entry: 8, or a multiple of 32. Spare lanes repeat the first.
  std::size_t lanes = 8;
  /// Whether more than one is ever in use.
  bool has_choices = true;
  std::vector<Cost> costs;
  /// Twice the qubit, plus 1 for a Z bit.
  std::vector<std::uint32_t> images;
  /// The bit in the layout of the images. One that has no slot is in the word after the last, and
  /// no bit in the word after that.
  std::vector<std::uint32_t> bits;
  /// The words of that layout.
  std::size_t words = 1;
  /// By image. They break ties between equal costs.
  std::vector<Word> keys;
  /// See `Symmetry::turn`.
  std::vector<std::uint32_t> turns;
  std::uint32_t full_turn = 1;
};

struct ImageAnchor {
  /// Of those in use.
  std::uint32_t lanes = 0;
  std::uint32_t orbit = 0;
  /// The turn of its own element, and where those of its lanes start.
  std::uint32_t turn = 0;
  std::uint32_t first_turn = 0;
  /// Whether its own element is the identity. That of lane 0 always is.
  bool stays = true;
};

/// A `Layer` in slots. Its masks are of the low halves of words.
struct ImageLabels {
  /// The letter of each axis.
  std::vector<Word> axes;
  std::vector<Word> coupled;
  std::vector<Word> blocks;
  std::vector<Word> tangled;
  /// For each slot, a mask of `Layer::Site::others`. Empty if there are none.
  std::vector<Word> partners;
  /// For each bit of a string, a mask of its marks. Empty if nothing is tangled.
  std::vector<Word> marks;
};

struct ImageTable {
  /// The most rows that the kernel takes at once.
  static constexpr std::size_t kBatch = 256;

  PAULIUM_INLINE std::size_t slots() const { return words * kQubitsPerWord; }
  /// The bits of a string, and one more that stands for none.
  PAULIUM_INLINE std::size_t bits() const { return 64 * words + 1; }
  PAULIUM_INLINE const std::uint32_t* entries_of(std::size_t anchor) const {
    return entries.data() + (scores.empty() ? 0 : anchor * bits());
  }
  /// The kernel's, in words.
  PAULIUM_INLINE std::size_t scratch() const { return (kBatch + 110) * words + group->words + 300; }

  const ImageLanes* group = nullptr;
  /// Rows may have fewer.
  std::size_t words = 1;
  /// A mask of the slots that can be anchors.
  std::vector<Word> movable;
  /// The last stands for no anchor. It has all of a small group, and the identity of a large one.
  std::vector<ImageAnchor> anchors;
  /// By anchor and bit.
  CountedVector<std::uint32_t> entries;
  /// By bit and anchor. Empty for a small group.
  CountedVector<Cost> scores;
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
  /// The rows that fit go here, each to its own place. It may be null, or `rows` if both
  /// layouts are the same.
  Word* to;
  ChosenImage* found;
};

}  // namespace paulium::engine
