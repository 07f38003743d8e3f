// Strings of K words, where a K of 0 means a count that is known only at run time.
#pragma once

#include "kernels/workspace.hpp"
#include "schedule/stage.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// Room for one string: registers if K is known, and otherwise the caller's scratch.
template <unsigned K>
class Temporary {
 public:
  PAULIUM_INLINE explicit Temporary(Word* scratch) : scratch_(scratch) {}
  PAULIUM_INLINE operator Word*() { return K > 0 ? local_ : scratch_; }

 private:
  Word local_[K > 0 ? K : 1]{};  // NOLINT(modernize-avoid-c-arrays): no out-of-line members
  Word* scratch_;
};

/// A `String` is anything that gives its words by `[]`.
template <unsigned K>
class Strings {
 public:
  PAULIUM_PORTABLE explicit Strings(std::size_t words) : words_(static_cast<Index>(words)) {}
  PAULIUM_PORTABLE std::size_t words() const { return K > 0 ? K : words_; }

  PAULIUM_INLINE void copy(const Word* from, Word* to) const {
    // As a loop, g++ would make it a wide copy, which keeps a `Temporary` out of registers.
    if constexpr (K > 0) {
#pragma GCC unroll 4
      for (std::size_t w = 0; w < K; ++w) to[w] = from[w];
    } else {
      for (std::size_t w = 0; w < words(); ++w) to[w] = from[w];
    }
  }
  PAULIUM_INLINE void clear(Word* to) const {
    for (std::size_t w = 0; w < words(); ++w) to[w] = 0;
  }
  /// The product, without its phase.
  PAULIUM_INLINE void combine(const Word* a, const Word* b, Word* to) const {
    for (std::size_t w = 0; w < words(); ++w) to[w] = a[w] ^ b[w];
  }
  /// Zero if they are equal.
  PAULIUM_INLINE Word difference(const Word* a, const Word* b) const {
    Word bits = 0;
    for (std::size_t w = 0; w < words(); ++w) bits |= a[w] ^ b[w];
    return bits;
  }
  PAULIUM_INLINE unsigned overlap_parity(const Word* a, const Word* b) const {
    Word bits = 0;
    for (std::size_t w = 0; w < words(); ++w) bits ^= a[w] & b[w];
    return parity(bits);
  }
  template <class String>
  PAULIUM_PORTABLE unsigned y_count(String&& string) const {
    unsigned count = 0;
    for (std::size_t w = 0; w < words(); ++w) count += count_bits(y_bits(string[w]));
    return count;
  }
  /// For G and P that anticommute, GP is i or -i times a string. 1 if iGP is minus that string.
  template <class String>
  PAULIUM_PORTABLE unsigned turn_sign(const Word* generator, String&& string) const {
    unsigned phase = 1;
    for (std::size_t w = 0; w < words(); ++w) phase += product_phase(generator[w], string[w]);
    return phase >> 1 & 1;
  }
  template <class String>
  PAULIUM_PORTABLE bool is_misaligned(String&& string, const Word* mask) const {
    Word bits = 0;
    for (std::size_t w = 0; w < words(); ++w) bits |= misaligned(string[w], mask[w]);
    return bits != 0;
  }

  /// Bins take the high bits and tables the low ones.
  PAULIUM_INLINE Word hash(const Word* string) const {
    Word sum = 0;
    Word factor = 0x9E3779B97F4A7C15;
    for (std::size_t w = 0; w < words(); ++w, factor *= 0xD1B54A32D192ED03) {
      // Each half by itself, or g++ passes the product through memory.
      const Word word = string[w] ^ factor >> 7;
      sum += word * factor ^ static_cast<Word>(static_cast<unsigned __int128>(word) * factor >> 64);
    }
    return sum;
  }

  /// Calls `visit(row)` for the table's row of each bit that the string has in its mask.
  template <class Table, class String, class Visit>
  PAULIUM_PORTABLE void for_each_hit(const Table& table, String&& string, Visit visit) const {
    for (std::size_t w = 0; w < words(); ++w) {
      for (Word rest = string[w] & table.mask[w]; rest != 0; rest &= rest - 1) {
        visit(table.row(w, rest));
      }
    }
  }

  template <class Simd>
  PAULIUM_INLINE void label(const Partition& partition, const Word* string, Word* to) const {
    for (std::size_t w = 0; w < words(); ++w) to[w] = string[w] & ~partition.pivots[w];
    if (!partition.flags.rows.empty()) {
      for_each_hit(partition.flags, string, [&](const Word* flag) {
        for (std::size_t w = 0; w < words(); ++w) to[w] |= flag[w];
      });
    }
    if (partition.rest.rows.empty()) return;
    if constexpr (K > 0) {
      if (!partition.rest_by_bytes.empty())
        return partition.rest_by_bytes.add_image<Simd, K, K>(string, to);
    }
    for (std::size_t w = 0; w < words(); ++w) {
      for (Word rest = string[w] & partition.rest.mask[w]; rest != 0; rest &= rest - 1) {
        combine(to, partition.rest.row(w, rest), to);
      }
    }
  }

 private:
  Index words_;
};

/// Rows that lie one after another, as `judge_terms` takes them.
template <class Simd, unsigned K, Numbers N>
struct RowArray {
  template <class Keep>
  PAULIUM_INLINE void retain(Keep keep) {
    const std::size_t stride = strings.words() + doubles_in(N);
    std::size_t kept = 0;
    for (const Word *row = rows, *end = rows + count * stride; row != end; row += stride) {
      double value[doubles_in(N)];  // NOLINT(modernize-avoid-c-arrays)
      read_numbers<N>(row + strings.words(), value);
      const bool stays = keep(row, value);
      strings.copy(row, rows + kept * stride);
      write_numbers<N>(value, rows + kept * stride + strings.words());
      kept += static_cast<std::size_t>(stays);
    }
    count = kept;
  }

  Strings<K> strings;
  Word* rows;
  std::size_t& count;
};

/// Room for a few `Temporary` strings.
template <unsigned K>
class Scratch {
 public:
  PAULIUM_INLINE Scratch(Buffer<Word>& buffer, Strings<K> strings, std::size_t count)
      : first_(K > 0 ? nullptr : buffer.reserve(count * strings.words())), strings_(strings) {}
  PAULIUM_INLINE Temporary<K> operator[](std::size_t k) const {
    return Temporary<K>(K > 0 ? nullptr : first_ + k * strings_.words());
  }

 private:
  Word* first_;
  Strings<K> strings_;
};

}  // namespace paulium::engine
