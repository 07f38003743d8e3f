#include "methods/ground/excitations.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/strings/strings.hpp"
#include "passes/largest.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/amplitudes.hpp"
#include "sums/basis.hpp"
#include "sums/expectation.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// Some flips, each with its amplitude, and a table that finds them by a string's X bits.
class Flips {
 public:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  /// Collective. The `count` largest of some amplitudes, in canonical order, without the identity.
  Flips(Run& run, const Layout& layout, Terms amplitudes, std::size_t count)
      : words_(layout.words()) {
    const PauliSum all = make_sum(run, {kMaxQubits}, layout, std::move(amplitudes));
    const PauliSum kept = count < all.size()
                              ? make_sum(run, all.width(), layout,
                                         copy_largest(run, layout, *all.data().terms, count))
                              : all;
    for (const Term& term : kept.gather().terms()) {
      if (term.string.is_identity()) continue;
      values.push_back(term.coefficient);
      strings.resize(strings.size() + words_);
      layout.pack(term.string, &strings[strings.size() - words_]);
    }
    table_.assign(std::bit_ceil(16 * size() + 1), 0);
    for (std::size_t k = 0; k < size(); ++k) table_[place_of(&strings[k * words_])] = k + 1;
  }

  std::size_t size() const { return values.size(); }
  std::size_t find(const Word* string) const { return table_[place_of(string)] - std::size_t{1}; }

  std::vector<Word> strings;
  std::vector<Complex> values;

 private:
  std::size_t place_of(const Word* string) const {
    Word hash = 0;
    for (std::size_t w = 0; w < words_; ++w)
      hash = (hash + (string[w] & kLowHalf)) * 0x9E3779B97F4A7C15;
    for (std::size_t at = mix(1, hash) >> 32;; ++at) {
      const std::size_t number = table_[at &= table_.size() - 1];
      if (number == 0) return at;
      Word difference = 0;
      for (std::size_t w = 0; w < words_; ++w)
        difference |= string[w] ^ strings[(number - 1) * words_ + w];
      if ((difference & kLowHalf) == 0) return at;
    }
  }

  std::size_t words_;
  std::vector<std::uint32_t> table_;
};

bool is_mostly_imaginary(Complex amplitude) {
  return std::abs(amplitude.imag()) > std::abs(amplitude.real());
}

/// What one pass over the terms finds for each flip.
struct Findings {
  /// In whole units, so that the order of the terms does not matter.
  std::vector<std::int64_t> gaps;
  /// The row of the largest term that adds to the larger part of its amplitude.
  std::vector<Word> leaders;
};

void offer_leader(const Layout& layout, const Word* row, std::size_t flip, Findings& findings) {
  const RowShape shape{layout.words()};
  Word* const leader = &findings.leaders[flip * shape.stride()];
  const double lead = size_of(row, shape) - size_of(leader, shape);
  if (lead > 0 || (lead == 0 && portable_hash(layout, row) > portable_hash(layout, leader)))
    std::copy_n(row, shape.stride(), leader);
}

/// Collective.
Findings survey(Run& run, const RawSum& hamiltonian, const Flips& flips, double unit) {
  const Layout& layout = hamiltonian.layout;
  const Strings<0> strings(layout.words());
  const std::size_t stride = strings.words() + 1;
  const BitTable flipped = syndrome_table(flips.strings, strings.words());
  Findings all{std::vector<std::int64_t>(flips.size()), std::vector<Word>(flips.size() * stride)};
  const auto visit = [&](std::pair<Findings, std::vector<Word>>& part, const Word* row) {
    auto& [findings, odd] = part;
    if (std::all_of(row, row + strings.words(), [](Word word) { return (word & kLowHalf) == 0; })) {
      std::fill(odd.begin(), odd.end(), 0);
      strings.for_each_hit(flipped, row, [&odd = odd](const Word* bits) {
        for (std::size_t w = 0; w < odd.size(); ++w) odd[w] ^= bits[w];
      });
      const auto change = static_cast<std::int64_t>(-2 * as_double(row[stride - 1]) / unit);
      return for_each_bit(odd, [&gaps = findings.gaps, change](std::size_t w, Word bit) {
        gaps[64 * w + lowest_bit(bit)] += change;
      });
    }
    const std::size_t flip = flips.find(row);
    if (flip != Flips::kAbsent &&
        (strings.y_count(row) % 2 == 1) == is_mostly_imaginary(flips.values[flip]))
      offer_leader(layout, row, flip, findings);
  };
  const auto offer_all = [&](std::span<const Word> leaders) {
    for (std::size_t k = 0; k < leaders.size() / stride; ++k)
      offer_leader(layout, &leaders[k * stride], k % flips.size(), all);
  };
  fold_rows(run, hamiltonian.terms, std::pair(all, std::vector<Word>(flipped.row_words)), visit)
      .for_each([&](const auto& part) {
        std::ranges::transform(all.gaps, part.first.gaps, all.gaps.begin(), std::plus());
        offer_all(part.first.leaders);
      });
  transport::all_reduce(run.comm(), all.gaps, Reduction::sum);
  offer_all(transport::gathered(run.comm(), all.leaders));
  return all;
}

/// It is X...X or YX...X on the flip. It keeps the other Z's of the flip's largest term, which for
/// fermions make it a product of few modes. That saves a third of a molecule's terms and error.
Excitation excitation_along(PauliString leader, Complex amplitude, double gap) {
  Letter next = is_mostly_imaginary(amplitude) ? Letter::X : Letter::Y;
  for (const Qubit qubit : leader.support()) {
    if (leader[qubit] != Letter::Z) leader.set(qubit, std::exchange(next, Letter::X));
  }
  return {std::move(leader), is_mostly_imaginary(amplitude) ? -amplitude.imag() : amplitude.real(),
          gap};
}

}  // namespace

Excitations excitations_of(Router& router, const RawSum& hamiltonian, std::size_t count,
                           double norm) {
  Run& run = router.run();
  const Layout& layout = hamiltonian.layout;
  Terms amplitudes = amplitude_rows(router, layout, hamiltonian.terms, ProductState("0"));
  const double spread = norm_of(run, amplitudes, nullptr, false).value();
  Excitations found{evaluate(run, layout, amplitudes, "0").real(), spread * spread};
  const Flips flips(run, layout, std::move(amplitudes), count + 1);
  if (flips.size() == 0) return found;
  const double unit = std::ldexp(norm, -40);
  const Findings findings = survey(run, hamiltonian, flips, unit);
  for (std::size_t k = 0; k < flips.size(); ++k) {
    found.strongest.push_back(
        excitation_along(layout.unpack(&findings.leaders[k * (layout.words() + 1)]),
                         flips.values[k], unit * static_cast<double>(findings.gaps[k])));
  }
  return found;
}

}  // namespace paulium::engine
