// Kernels that treat each row by itself.
#pragma once

#include "kernels/sink.hpp"
#include "kernels/stages/arithmetic.hpp"
#include "kernels/strings/strings.hpp"

namespace paulium::engine {

template <class Simd, unsigned K>
void hash_labels(const Partition& partition, RowSpan rows, RowShape shape, Word* __restrict hashes,
                 Word* scratch) {
  const Strings<K> strings(shape.words);
  Temporary<K> label(scratch);
  for (std::size_t k = 0; k < rows.rows; ++k) {
    strings.template label<Simd>(partition, rows.data + k * shape.stride(), label);
    hashes[k] = strings.hash(label);
  }
}

// These write the product of the images of a string's X's and then its Z's as X^x Z^z, and return
// the power of i in front of that.

template <unsigned K, class Table, class String, class Image>
PAULIUM_PORTABLE Word image_by_bits(const Table& images, Strings<K> strings, String string,
                                    Image image) {
  // Images stay on changed qubits, so the letters elsewhere can be in place from the start.
  for (std::size_t w = 0; w < strings.words(); ++w) image[w] = string[w] & ~images.mask[w];
  Word phase = 0;
  Word crossings = 0;
  // X comes before Z on each qubit, and the images of different qubits commute.
  strings.for_each_hit(images, string, [&](const Word* factor) {
    for (std::size_t w = 0; w < strings.words(); ++w) {
      crossings ^= image[w] >> 32 & factor[w];
      image[w] ^= factor[w];
    }
    phase += factor[strings.words()];
  });
  return phase + 2 * parity(crossings);
}

template <class Simd, unsigned K, bool Packed>
PAULIUM_INLINE Word image_by_bytes(const CliffordMap& map, const Word* string, Word* image) {
  constexpr unsigned kSecond = Packed ? 0 : K;
  Word sum[kSecond + K]{};  // NOLINT(modernize-avoid-c-arrays)
  map.changes.add_image<Simd, K, kSecond + K>(string, sum);
  Word phase = 0;
  Word crossings = 0;
#pragma GCC unroll 4
  for (std::size_t w = 0; w < K; ++w) {
    const Word doubling = Packed ? sum[w] & map.packed[w] : sum[kSecond + w];
    image[w] = string[w] ^ sum[w] ^ (Packed ? doubling : 0);
    crossings ^= string[w] & doubling;
    phase += count_bits(string[w] & map.odd_phases[w]);
  }
  return phase + 2 * parity(crossings);
}

/// A string is i^y X^x Z^z for y Y's.
template <class Simd, unsigned K>
void apply_clifford(const CliffordMap& map, Word* rows, std::size_t count, RowShape shape,
                    Word* scratch) {
  const Strings<K> strings(shape.words);
  const std::size_t stride = shape.stride();
  const std::size_t values = shape.values();
  const auto apply = [&](auto image_of) {
    Temporary<K> image(scratch);
    for (Word* row = rows; row != rows + count * stride; row += stride) {
      Word phase = strings.y_count(row) + image_of(row, image);
      phase -= strings.y_count(image);
      strings.copy(image, row);
      Word* value = row + strings.words();
      do {
        *value ^= *value != 0 ? phase >> 1 << 63 : 0;
      } while (++value != row + strings.words() + values);
    }
  };
  if constexpr (K > 0) {
    if (!map.changes.empty() && !map.packed.empty())
      return apply(
          [&](const Word* row, Word* to) { return image_by_bytes<Simd, K, true>(map, row, to); });
    if (!map.changes.empty())
      return apply(
          [&](const Word* row, Word* to) { return image_by_bytes<Simd, K, false>(map, row, to); });
  }
  apply([&](const Word* row, Word* to) { return image_by_bits(map.images, strings, row, to); });
}

/// Returns the number of rows that are kept. A term that noise takes under the threshold is dropped
/// at that channel, as if each ran by itself.
template <class Simd, unsigned K, Numbers N>
std::size_t apply_noise(const NoiseRun& run, std::size_t count, Sink& sink) {
  using Term = TermArithmetic<N>;
  const Strings<K> strings(sink.shape().words);
  const std::size_t own = strings.words() + doubles_in(N);
  const std::size_t stride = own + sink.shape().carried();
  Cut<N> cut(sink.rule);
  Word* const rows = sink.staging();
  Word* to = rows;
  for (const Word* row = rows; row != rows + count * stride; row += stride) {
    const auto for_each_factor = [&](auto visit) {
      if (run.affected.empty()) {
        for (std::size_t part = 0; part < run.readers.row_words; ++part) {
          Word channels = 0;
          strings.for_each_hit(run.readers, row, [&](const Word* hit) { channels |= hit[part]; });
          for (; channels != 0; channels &= channels - 1) {
            visit(run.channels[64 * part + lowest_bit(channels)].factor(row));
          }
        }
        return;
      }
      unsigned hits = 0;
      for (std::size_t w = 0; w < strings.words(); ++w) {
        const Word x = row[w];
        const Word z = row[w] >> 32;
        const auto [on_x, on_z, on_y] = run.affected[w];
        hits += count_bits((x & ~z & on_x) | (~x & z & on_z) | (x & z & on_y));
      }
      for (unsigned now = 0; hits > 0; hits -= now) {
        now = hits < NoiseRun::kRepeats ? hits : NoiseRun::kRepeats;
        const double* const factors = run.repeats.data() + (NoiseRun::kRepeats - now);
#pragma GCC unroll 16
        for (unsigned k = 0; k < NoiseRun::kRepeats; ++k) visit(factors[k]);
      }
    };
    double storage[doubles_in(N)];  // NOLINT(modernize-avoid-c-arrays)
    double* const value = storage;
    read_numbers<N>(row + strings.words(), value);
    for_each_factor([&](double factor) { Term::apply_noise(value, factor); });
    // If no factor is above 1 in size, what is above the threshold now has been all along.
    const double least = cut.least_for(row, strings.words());
    bool lives = N == Numbers::real && !run.enlarges && __builtin_fabs(value[0]) >= least;
    if (!lives) {
      read_numbers<N>(row + strings.words(), value);
      lives = true;
      for_each_factor([&](double factor) {
        Term::apply_noise(value, factor);
        lives = cut(value, least) != 0;
      });
    }
    strings.copy(row, to);
    write_numbers<N>(value, to + strings.words());
    for (std::size_t w = own; w < stride; ++w) to[w] = row[w];
    to += lives ? stride : 0;
  }
  cut.add_to(sink.tally);
  return static_cast<std::size_t>(to - rows) / stride;
}

}  // namespace paulium::engine
