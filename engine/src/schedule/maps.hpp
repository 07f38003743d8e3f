// Cliffords, noise, damping and local maps as the kernels read them: on slots, in flat arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedule/byte_table.hpp"
#include "schedule/support.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

unsigned count_ys(std::span<const Word> string);

/// For each X or Z bit that it changes: the image as i^k X^x Z^z, as words and then k.
struct CliffordMap {
  CliffordMap(const Tableau& tableau, const Support& support, const Layout& layout);

  void tabulate();

  BitTable images;
  /// Once tabulated, it gives the change of a string, and then the bits that add 2 to k if the
  /// string has them too. Each of the string's `odd_phases` adds 1.
  ByteTable changes;
  std::vector<Word> odd_phases;
  /// If those two parts never have the same bit, as for a layer of CZ, they share their words, and
  /// this has the bits of the second.
  std::vector<Word> packed;
};

struct NoiseMap {
  NoiseMap(const Noise& noise, const Layout& layout);

  /// One word of a probe, with its halves swapped, so that the parity of an overlap tells
  /// anticommutation.
  struct Part {
    PAULIUM_PORTABLE unsigned syndrome_of(Word of_string) const {
      return parity(of_string & mask) << probe;
    }

    Word mask;
    std::uint32_t word;
    std::uint32_t probe;
  };

  /// Which of the factors each of `Count` strings gets.
  template <unsigned Count>
  PAULIUM_INLINE void syndromes_of(const Word* strings, std::size_t stride, unsigned* to) const {
    for (unsigned k = 0; k < Count; ++k) to[k] = 0;
    for (const Part* part = parts.data(); part != parts.data() + parts.size(); ++part) {
      for (unsigned k = 0; k < Count; ++k)
        to[k] ^= part->syndrome_of(strings[k * stride + part->word]);
    }
  }
  PAULIUM_INLINE double factor(const Word* string) const {
    unsigned syndrome = 0;
    syndromes_of<1>(string, 0, &syndrome);
    return factors[syndrome];
  }
  /// Adds the bits that it can tell to a mask.
  void mark_reads(std::span<Word> mask) const;

  std::vector<Part> parts;
  const double* factors;
  /// The largest factor, which is 1 unless the noise is inverse.
  double gain = 1;
};

/// Noise channels that follow each other.
struct NoiseRun {
  NoiseRun(std::vector<NoiseMap> maps, std::size_t words);

  std::vector<NoiseMap> channels;
  /// For each bit of a string, the channels that can tell whether it is set.
  BitTable readers;
  /// Set if each channel is on a qubit of its own, and has `factor` for some letters and 1 for
  /// the rest. Then these are, for each word, the qubits where X, Z and Y have it.
  std::vector<std::array<Word, 3>> affected;
  double factor = 1;
  /// That factor `kRepeats` times, and then as many ones. So a loop of a fixed length, which is
  /// never mispredicted, multiplies by it any number of times up to that.
  static constexpr unsigned kRepeats = 12;
  std::vector<double> repeats;
  /// Whether a factor is above 1.
  bool enlarges = false;
};

struct DampingMap {
  DampingMap(const Damping& damping, std::size_t words);

  double factor(const Word* string, std::size_t words) const {
    return factors[weight_of(string, words)];
  }

  /// By weight.
  std::vector<double> factors;
};

struct TransferMap {
  /// Eight entries of a column.
  struct alignas(64) Piece {
    std::array<double, 8> entries{};
  };

  TransferMap(const LocalMap& map, const Layout& layout);
  TransferMap(const CenteredMap& map, const Layout& layout);

  /// The number of the letters that a string has on these slots, as `Transfer` counts them.
  PAULIUM_INLINE unsigned code_of(const Word* string) const {
    unsigned code = 0;
    for (std::size_t k = 0; k < arity; ++k) {
      code |= static_cast<unsigned>(letter_in(string[slots[k] / kQubitsPerWord], slots[k]))
              << 2 * k;
    }
    return code;
  }
  PAULIUM_INLINE const double* column(unsigned from) const {
    return reinterpret_cast<const double*>(columns.data() + from * pieces);
  }
  /// In the centered basis: those of each code's string, laid out as columns.
  PAULIUM_INLINE ErrorFactors<const double*> error_factors() const {
    return {column(1U << 2 * arity), column((1U << 2 * arity) + 1)};
  }

  std::size_t arity;
  std::array<Slot, Transfer::kMaxArity> slots{};
  /// The string of each code. The last has all the bits of the slots.
  std::vector<Word> strings;
  /// In each column.
  std::size_t pieces;
  std::vector<Piece> columns;
  /// See `CenteredMap`. The members below are not for that basis.
  StringNorm norm;

  /// The same entries, row after row.
  std::vector<double> rows;
  /// For each code, a bit for each code in its image.
  std::vector<Word> images;
  /// A bit for each code whose image is not just itself.
  Word moving = 0;

  /// What each letter keeps of its own coefficient, takes of its partner's, and gives to that.
  struct PairWeights {
    double keeps[4], takes[4], gives[4];  // NOLINT(modernize-avoid-c-arrays): for kernels
  };
  /// Only for a map that mixes pairs. `mixing` has a bit for each letter that takes or gives.
  PairWeights pair_weights{};
  Word mixing = 0;

 private:
  TransferMap(std::span<const Qubit> qubits, const Transfer& matrix, const Layout& layout);
};

}  // namespace paulium::engine
