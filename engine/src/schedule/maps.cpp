#include "schedule/maps.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace paulium::engine {
namespace {

/// Adds a channel to `affected`, if it is of that form.
bool add_uniform(NoiseRun& run, const NoiseMap& channel, std::span<const Word> reads) {
  std::size_t qubits = 0;
  std::size_t word = 0;
  for (std::size_t w = 0; w < reads.size(); ++w) {
    qubits += count_bits(occupied_bits(reads[w]));
    if (reads[w] != 0) word = w;
  }
  const Word qubit = occupied_bits(reads[word]);
  auto& letters = run.affected[word];
  if (qubits != 1 || ((letters[0] | letters[1] | letters[2]) & qubit) != 0) return false;
  for (unsigned code = 1; code < 4; ++code) {
    const Word bits = letter_bits(static_cast<Letter>(code), lowest_bit(qubit));
    unsigned index = 0;
    for (const NoiseMap::Part& part : channel.parts) index |= part.syndrome_of(bits);
    const double factor = channel.factors[index];
    if (factor == 1) continue;
    if (run.factor != 1 && run.factor != factor) return false;
    run.factor = factor;
    letters[code - 1] |= qubit;
  }
  return true;
}

}  // namespace

unsigned count_ys(std::span<const Word> string) {
  unsigned count = 0;
  for (const Word word : string) count += count_bits(y_bits(word));
  return count;
}

CliffordMap::CliffordMap(const Tableau& tableau, const Support& support, const Layout& layout) {
  const std::size_t words = layout.words();
  const auto bit_of = [&](Qubit qubit, Letter letter) {
    const Slot slot = layout.slot(qubit).value();
    return std::pair(slot / kQubitsPerWord, letter_bits(letter, slot));
  };
  std::vector<Word> mask(words);
  for_each_image(tableau, support, [&](Qubit qubit, Letter letter, const PauliProduct& /*image*/) {
    const auto [word, bit] = bit_of(qubit, letter);
    mask[word] |= bit;
  });
  images = BitTable(std::move(mask), words + 1);
  for_each_image(tableau, support, [&](Qubit qubit, Letter letter, const PauliProduct& image) {
    const auto [word, bit] = bit_of(qubit, letter);
    Word* row = &images.rows[images.offset(word, bit)];
    layout.pack(image.string, row);
    row[words] = image.phase + count_ys({row, words});
  });
}

void CliffordMap::tabulate() {
  const std::size_t words = images.mask.size();
  if (words > ByteTable::kMostWords) return;
  BitTable columns(images.mask, 2 * words);
  odd_phases.assign(words, 0);
  for_each_bit(images.mask, [&](std::size_t word, Word bit) {
    const Word* const image = images.row(word, bit);
    Word* const column = &columns.rows[columns.offset(word, bit)];
    std::copy_n(image, words, column);
    column[word] ^= bit;
    odd_phases[word] |= (image[words] & 1) * bit;
    column[words + word] = (image[words] >> 1 & 1) * bit;
    // Its Z's must pass the X's of the images of all later bits.
    for_each_bit(images.mask, [&](std::size_t later_word, Word later) {
      if (std::pair(later_word, later) <= std::pair(word, bit)) return;
      const Word* const factor = images.row(later_word, later);
      Word crossings = 0;
      for (std::size_t w = 0; w < words; ++w) crossings ^= image[w] >> 32 & factor[w];
      column[words + later_word] |= parity(crossings) * later;
    });
  });
  std::vector<Word> used(2 * words);
  for (std::size_t at = 0; at < columns.rows.size(); ++at)
    used[at % used.size()] |= columns.rows[at];
  Word shared = 0;
  for (std::size_t w = 0; w < words; ++w) shared |= used[w] & used[words + w];
  if (shared == 0) {
    BitTable both(images.mask, words);
    for (std::size_t at = 0; at < columns.rows.size(); ++at)
      both.rows[at / used.size() * words + at % words] |= columns.rows[at];
    columns = std::move(both);
    packed.assign(&used[words], &used[words] + words);
  }
  changes = ByteTable(columns, columns.row_words);
}

NoiseMap::NoiseMap(const Noise& noise, const Layout& layout) : factors(noise.factors.data()) {
  std::vector<Word> probe(layout.words());
  // No term has a letter on a qubit without a slot, so a probe's letter there does not matter.
  for (std::uint32_t j = 0; j < noise.probes.size(); ++j) {
    layout.pack(noise.probes[j], probe.data());
    for (std::uint32_t w = 0; w < probe.size(); ++w) {
      if (probe[w] != 0) parts.push_back({swap_halves(probe[w]), w, j});
    }
  }
  for (const double factor : noise.factors) gain = std::max(gain, factor);
}

void NoiseMap::mark_reads(std::span<Word> mask) const {
  for (const Part& part : parts) mask[part.word] |= part.mask;
}

NoiseRun::NoiseRun(std::vector<NoiseMap> maps, std::size_t words)
    : channels(std::move(maps)), affected(words) {
  std::vector<Word> reads(channels.size() * words);
  for (std::size_t k = 0; k < channels.size(); ++k) {
    const std::span mine(&reads[k * words], words);
    channels[k].mark_reads(mine);
    if (!affected.empty() && !add_uniform(*this, channels[k], mine)) affected.clear();
    enlarges |= channels[k].gain > 1;
  }
  readers = incidence_table(reads, words);
  repeats.assign(kRepeats, factor);
  repeats.resize(std::size_t{2} * kRepeats, 1);
}

DampingMap::DampingMap(const Damping& damping, std::size_t words) {
  for (std::size_t weight = 0; weight <= words * kQubitsPerWord; ++weight) {
    const double excess = std::max(0.0, static_cast<double>(weight) - damping.above);
    factors.push_back(std::exp(-damping.gamma * excess));
  }
}

TransferMap::TransferMap(std::span<const Qubit> qubits, const Transfer& matrix,
                         const Layout& layout)
    : arity(qubits.size()),
      strings(matrix.size() * layout.words()),
      pieces((matrix.size() + 7) / 8),
      columns((matrix.size() + 2) * pieces) {
  for (std::size_t k = 0; k < arity; ++k) slots[k] = layout.slot(qubits[k]).value();
  for (unsigned from = 0; from < matrix.size(); ++from) {
    for (std::size_t k = 0; k < arity; ++k) {
      strings[from * layout.words() + slots[k] / kQubitsPerWord] |=
          letter_bits(static_cast<Letter>(from >> 2 * k & 3), slots[k]);
    }
    std::memcpy(static_cast<void*>(&columns[from * pieces]),
                &matrix.entries()[std::size_t{from} * matrix.size()],
                matrix.size() * sizeof(double));
  }
}

TransferMap::TransferMap(const CenteredMap& map, const Layout& layout)
    : TransferMap(map.qubits, map.matrix(), layout) {
  norm = map.norm;
  const unsigned size = map.gate->size();
  for (unsigned code = 0; code < size; ++code) {
    const auto [bound, undiscounted] = norm(&strings[code * layout.words()], layout.words());
    columns[size * pieces + code / 8].entries[code % 8] = bound;
    columns[(size + 1) * pieces + code / 8].entries[code % 8] = undiscounted;
  }
}

TransferMap::TransferMap(const LocalMap& map, const Layout& layout)
    : TransferMap(map.qubits, *map.matrix, layout) {
  const Transfer& matrix = *map.matrix;
  rows.resize(matrix.entries().size());
  images.resize(matrix.size());
  unsigned partner = 0;
  for (unsigned from = 0; from < matrix.size(); ++from) {
    for (unsigned to = 0; to < matrix.size(); ++to) {
      rows[to * matrix.size() + from] = matrix(to, from);
      if (matrix(to, from) != (to == from ? 1 : 0)) moving |= Word{1} << from;
      if (matrix(to, from) == 0) continue;
      partner |= to ^ from;
      images[from] |= Word{1} << to;
    }
  }
  for (unsigned code = 0; code < 4 && map.pairs(); ++code) {
    pair_weights.keeps[code] = matrix(code, code);
    const double takes = pair_weights.takes[code] = matrix(code, code ^ partner);
    const double gives = pair_weights.gives[code] = matrix(code ^ partner, code);
    if (takes != 0 || gives != 0) mixing |= Word{1} << code;
  }
}

}  // namespace paulium::engine
