#pragma once

#include <cstddef>
#include <vector>

#include "storage/layout.hpp"

namespace paulium::engine {

/// Writes rows' strings as users get them: words of x and of z, with qubit q at bit q % 64.
/// It refers to the layout.
class StringArrays {
 public:
  StringArrays(const Layout& layout, std::size_t qubits)
      : layout_(layout),
        words_((qubits + 63) / 64),
        to_qubits_(layout, Layout::identity(64 * words_)),
        string_(2 * words_ + 1) {}

  std::size_t words() const { return words_; }

  void write(const Word* row, Word* x, Word* z) {
    // Where slots are scattered, a light string is faster letter by letter.
    if (!to_qubits_.moves_nothing() && 2 * weight_of(row, layout_.words()) < to_qubits_.moves()) {
      for (std::size_t w = 0; w < words_; ++w) x[w] = z[w] = 0;
      layout_.for_each_letter(row, [&](Qubit qubit, Letter letter) {
        x[qubit / 64] |= (static_cast<Word>(letter) & 1) << qubit % 64;
        z[qubit / 64] |= static_cast<Word>(letter) >> 1 << qubit % 64;
      });
      return;
    }
    to_qubits_(row, string_.data());
    for (std::size_t w = 0; w < words_; ++w) {
      x[w] = (string_[2 * w] & kLowHalf) | string_[2 * w + 1] << 32;
      z[w] = string_[2 * w] >> 32 | (string_[2 * w + 1] & ~kLowHalf);
    }
  }

 private:
  const Layout& layout_;
  std::size_t words_;
  Relayout to_qubits_;
  std::vector<Word> string_;
};

}  // namespace paulium::engine
