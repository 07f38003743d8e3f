#include "sums/overlaps.hpp"

#include <algorithm>
#include <bit>

#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "storage/size_switches.hpp"
#include "sums/basis.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Numbers the strings that it is given. It is nearly empty, so a miss takes one sure branch.
class WantedStrings {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  WantedStrings(std::size_t words, std::size_t most)
      : words_(words),
        cells_(std::bit_ceil(std::max(4 * most, std::min(64 * most + 2, kCachedCells))), kNone),
        shift_(64 - std::countr_zero(cells_.size())) {}

  std::size_t size() const { return strings_.size() / words_; }
  std::uint32_t find(const Word* string) const { return cells_[cell_of(string)]; }
  std::uint32_t add(const Word* string) {
    std::uint32_t& number = cells_[cell_of(string)];
    if (number != kNone) return number;
    number = static_cast<std::uint32_t>(size());
    strings_.insert(strings_.end(), string, string + words_);
    return number;
  }

 private:
  static constexpr std::size_t kCachedCells = 1 << 16;

  std::size_t cell_of(const Word* string) const {
    Word hash = 0;
    for (std::size_t w = 0; w < words_; ++w) hash = mix(hash, string[w]);
    std::size_t cell = hash >> shift_;
    while (cells_[cell] != kNone &&
           !std::equal(string, string + words_, &strings_[cells_[cell] * words_]))
      cell = (cell + 1) & (cells_.size() - 1);
    return cell;
  }

  std::size_t words_;
  std::vector<std::uint32_t> cells_;
  int shift_;
  std::vector<Word> strings_;
};

/// Collective. The coefficient that the sum has for the string of each term.
std::vector<Complex> look_up(Run& run, const PauliSum& sum, std::span<const Term> terms) {
  if (terms.empty()) return {};
  const Layout& layout = sum.data().layout;
  const Terms& rows = *sum.data().terms;
  WantedStrings wanted(layout.words(), terms.size());
  std::vector<std::uint32_t> numbers;
  std::vector<Word> packed(layout.words());
  for (const Term& term : terms) {
    const bool fits = layout.pack(term.string, packed.data());
    numbers.push_back(fits ? wanted.add(packed.data()) : WantedStrings::kNone);
  }
  // One thread of one rank finds each string, so the sum over ranks is exact.
  std::vector<double> found(2 * wanted.size());
  run.for_each_block(rows.blocks, [&](std::size_t /*worker*/, const Block& block) {
    for_each_row(block.span(), rows.shape, [&](const Word* row) {
      const std::size_t number = wanted.find(row);
      if (number == WantedStrings::kNone) return;
      found[2 * number] = coefficient(row, rows.shape).real();
      found[2 * number + 1] = coefficient(row, rows.shape).imag();
    });
  });
  transport::all_reduce(sum.comm(), found, transport::Reduction::sum);
  std::vector<Complex> coefficients(terms.size());
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const std::size_t number = numbers[k];
    if (number != WantedStrings::kNone)
      coefficients[k] = {found[2 * number], found[2 * number + 1]};
  }
  return coefficients;
}

}  // namespace

Overlaps::Overlaps(std::span<const PauliSum> fixed, Orbits* orbits)
    : fixed_(fixed), by_orbit_(orbits != nullptr) {
  for (const PauliSum& op : fixed) {
    if (is_listed(op)) op.gather().for_each_term([&](const Term& term) { terms_.push_back(term); });
  }
  for (Term& term : terms_) {
    if (by_orbit_ && term.string.num_qubits() <= orbits->symmetry().qubits())
      term = orbits->chosen(term);
  }
}

bool Overlaps::is_listed(const PauliSum& op) const {
  return by_orbit_ || !speed_switches.exchanged_overlap.reached_by(op.size());
}

std::vector<Complex> Overlaps::with(Run& run, const PauliSum& sum) const {
  const std::vector<Complex> theirs = look_up(run, sum, terms_);
  std::vector<Complex> overlaps;
  std::size_t next = 0;
  for (const PauliSum& op : fixed_) {
    if (!is_listed(op)) {
      overlaps.push_back(overlap_of(run, op, sum));
      continue;
    }
    ExactComplexSum all;
    for (const std::size_t end = next + op.size(); next < end; ++next)
      all.add(times(std::conj(terms_[next].coefficient), theirs[next]));
    overlaps.emplace_back(all.re.value(), all.im.value());
  }
  return overlaps;
}

}  // namespace paulium::engine
