#include "methods/ground/batch.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/strings/strings.hpp"
#include "passes/row_maps.hpp"
#include "runtime/exact_sum.hpp"

namespace paulium::engine {

RotationBatch::RotationBatch(const Layout& layout, std::size_t most)
    : layout_(layout), flips_(layout.words() + most / 64 + 1) {}

bool RotationBatch::add(FlowRotation rotation) {
  const std::size_t words = layout_.words();
  std::vector<Word> generator(words);
  layout_.pack(rotation.generator, generator.data());
  std::vector<Word> flip(flips_.pivots().size());
  for (std::size_t w = 0; w < words; ++w) flip[w] = generator[w] & kLowHalf;
  flip[words + rotations_.size() / 64] = Word{1} << rotations_.size() % 64;
  flips_.reduce(flip);
  if (weight_of(flip, words) == 0) return false;
  flips_.insert(flip);
  generators_.insert(generators_.end(), generator.begin(), generator.end());
  rotations_.push_back(std::move(rotation));
  return true;
}

void RotationBatch::scale_angles(double factor) {
  for (FlowRotation& rotation : rotations_) rotation.angle *= factor;
}

/// For each bit of a string: a hash of the X bits that no rotations can undo, a bit for each
/// rotation that must act to undo the others, and a bit for each that the string meets on that way.
/// All are linear in the string.
std::vector<Word> RotationBatch::paths() const {
  const std::size_t words = layout_.words();
  const BitTable syndromes = syndrome_table(generators_, words);
  std::vector<Word> later(rotations_.size() * parts());
  const auto add_syndrome = [&](const Word* string, Word* to) {
    Strings<0>(words).for_each_hit(syndromes, string, [&](const Word* bits) {
      for (std::size_t w = 0; w < parts(); ++w) to[w] ^= bits[w];
    });
  };
  for (std::size_t k = 0; k < rotations_.size(); ++k) {
    Word* const changed = &later[k * parts()];
    add_syndrome(&generators_[k * words], changed);
    std::fill_n(changed, k / 64, 0);
    changed[k / 64] &= ~Word{0} << k % 64;
  }
  std::vector<Word> table(64 * words * (1 + 2 * parts()));
  std::vector<Word> string(flips_.pivots().size());
  for (std::size_t bit = 0; bit < 64 * words; ++bit) {
    Word* const row = &table[bit * (1 + 2 * parts())];
    Word* const met = row + 1 + parts();
    std::ranges::fill(string, 0);
    string[bit / 64] = Word{1} << bit % 64;
    add_syndrome(string.data(), met);
    if (bit % 64 >= kQubitsPerWord) continue;
    flips_.reduce(string);
    for_each_bit({string.data(), words},
                 [&](std::size_t w, Word rest) { row[0] ^= mix(mix(1, w), rest); });
    std::copy_n(&string[words], parts(), row + 1);
    for_each_bit({row + 1, parts()}, [&](std::size_t part, Word needed) {
      for (std::size_t w = 0; w < parts(); ++w)
        met[w] ^= later[(64 * part + lowest_bit(needed)) * parts() + w];
    });
  }
  return table;
}

double RotationBatch::energy_after(Run& run, const Terms& terms) const {
  const Strings<0> strings(layout_.words());
  const std::size_t words = strings.words();
  const std::size_t length = 1 + 2 * parts();
  const std::vector<Word> table = paths();
  std::vector<std::pair<double, double>> factors;
  for (const FlowRotation& rotation : rotations_)
    factors.emplace_back(std::cos(rotation.angle), std::sin(rotation.angle));
  // One word of the table's row for a string.
  const auto look_up = [&](const Word* row, std::size_t column, Word half) {
    Word sum = 0;
    for (std::size_t w = 0; w < words; ++w) {
      for (Word rest = row[w] & half; rest != 0; rest &= rest - 1)
        sum ^= table[(64 * w + lowest_bit(rest)) * length + column];
    }
    return sum;
  };

  struct Walker {
    ExactComplexSum energy;
    std::vector<Word> path;
    std::vector<Word> string;
  };
  ExactComplexSum energy;
  const Walker fresh{{}, std::vector<Word>(2 * parts()), std::vector<Word>(words)};
  fold_rows(run, terms, fresh, [&](Walker& walker, const Word* row) {
    if (look_up(row, 0, kLowHalf) != 0) return;
    Word* const needed = walker.path.data();
    Word* const met = needed + parts();
    for (std::size_t w = 0; w < parts(); ++w) {
      needed[w] = look_up(row, 1 + w, kLowHalf);
      met[w] = look_up(row, 1 + parts() + w, ~Word{0});
      if ((needed[w] & ~met[w]) != 0) return;
    }
    Word* const string = walker.string.data();
    strings.copy(row, string);
    double value = as_double(row[words]);
    for_each_bit({met, parts()}, [&](std::size_t w, Word bit) {
      const std::size_t k = 64 * w + lowest_bit(bit);
      const auto [cos, sin] = factors[k];
      if ((needed[w] & bit) == 0) return void(value *= cos);
      const Word* const generator = &generators_[k * words];
      value *= strings.turn_sign(generator, string) != 0 ? -sin : sin;
      strings.combine(string, generator, string);
    });
    walker.energy.re.add(value);
  }).for_each([&](const Walker& walker) { energy.add(walker.energy); });
  return energy.on_all_ranks(run.comm()).real();
}

}  // namespace paulium::engine
