#pragma once

#include "kernels/rows/image_table.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// Writes what a layer conserves of a string, as `Layer::Role` says. `label` has `words` words, and
/// the string may have fewer.
PAULIUM_INLINE void find_label(const ImageLabels& labels, const Word* string, std::size_t own_words,
                               Word* __restrict label, std::size_t words) {
  for (std::size_t w = 0; w < words; ++w) {
    const Word word = w < own_words ? string[w] : 0;
    const Word axis = labels.axes[w];
    // One bit of the axis is taken out wherever a gate may put it in.
    const Word along = ((word & axis) >> 32 | (word & axis & ~axis >> 32)) &
                       (misaligned(word, swap_halves(axis)) | labels.coupled[w]);
    const Word cleared = labels.blocks[w] | labels.tangled[w];
    label[w] = ((word ^ ((along | along << 32) & axis)) & ~(cleared | cleared << 32)) |
               (occupied_bits(word) & labels.blocks[w]);
  }
  for (std::size_t w = 0; w < own_words && !labels.partners.empty(); ++w) {
    for (Word rest = occupied_bits(string[w]) & labels.blocks[w]; rest != 0; rest &= rest - 1) {
      const Word* const block = &labels.partners[(kQubitsPerWord * w + lowest_bit(rest)) * words];
      for (std::size_t v = 0; v < words; ++v) label[v] |= block[v];
    }
  }
  for (std::size_t w = 0; w < own_words && !labels.marks.empty(); ++w) {
    for (Word rest = string[w]; rest != 0; rest &= rest - 1) {
      const Word* const marks = &labels.marks[(64 * w + lowest_bit(rest)) * words];
      for (std::size_t v = 0; v < words; ++v) label[v] ^= marks[v];
    }
  }
}

/// Writes the letters that are beyond the reach of any coupled gate that acts on the string. The
/// layer conserves those too, so they decide between the images of a symmetric label.
PAULIUM_INLINE void find_bystanders(const ImageLabels& labels, const Word* string,
                                    std::size_t own_words, Word* __restrict to, std::size_t words) {
  for (std::size_t w = 0; w < own_words; ++w)
    to[w] = string[w] & (labels.coupled[w] | labels.coupled[w] << 32);
  for (std::size_t w = 0; w < own_words; ++w) {
    const Word acting = misaligned(string[w], swap_halves(labels.axes[w])) & labels.coupled[w];
    to[w] &= ~(acting | acting << 32);
    for (Word rest = acting; rest != 0; rest &= rest - 1) {
      const Word* const near = &labels.partners[(kQubitsPerWord * w + lowest_bit(rest)) * words];
      for (std::size_t v = 0; v < own_words; ++v) to[v] &= ~(near[v] | near[v] << 32);
    }
  }
}

}  // namespace paulium::engine
