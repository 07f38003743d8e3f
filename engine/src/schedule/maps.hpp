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

  /// With their halves swapped, so that the parity of an overlap tells anticommutation.
  std::vector<Word> probes;
  std::size_t count;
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

  std::size_t arity;
  std::array<Slot, Transfer::kMaxArity> slots{};
  /// The string of each code. The last has all the bits of the slots.
  std::vector<Word> strings;
  /// In each column.
  std::size_t pieces;
  std::vector<Piece> columns;
  /// The same entries, row after row.
  std::vector<double> rows;
  /// For each code, a bit for each code in its image.
  std::vector<Word> images;
  /// A bit for each code whose image is not just itself.
  Word moving = 0;
  /// For a map that mixes pairs: what takes a code to its partner.
  unsigned partner = 0;
};

}  // namespace paulium::engine
