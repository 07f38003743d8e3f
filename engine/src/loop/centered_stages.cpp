#include "loop/centered_stages.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "loop/stage_size.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

using Steps = std::vector<const CenteredMap*>;

/// Whether most terms are near the threshold. Otherwise it does little to limit their growth.
bool is_held_by_threshold(const TermSample& sample, const Truncation& truncation) {
  constexpr double kNear = 32;
  std::size_t near = 0;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const double size = std::abs(as_double(sample[k][sample.layout.words()]));
    near += size < kNear * truncation.least_size() ? 1 : 0;
  }
  return 2 * near > sample.size();
}

/// The share of the sample that has a letter in each slot.
std::vector<double> occupancy(const TermSample& sample) {
  std::vector<std::size_t> counts(sample.layout.words() * kQubitsPerWord);
  for (std::size_t k = 0; k < sample.size(); ++k) {
    for (std::size_t w = 0; w < sample.layout.words(); ++w) {
      for (Word rest = occupied_bits(sample[k][w]); rest != 0; rest &= rest - 1)
        ++counts[w * kQubitsPerWord + lowest_bit(rest)];
    }
  }
  std::vector<double> shares;
  shares.reserve(counts.size());
  const auto rows = static_cast<double>(std::max<std::size_t>(sample.size(), 1));
  for (const std::size_t count : counts) shares.push_back(static_cast<double>(count) / rows);
  return shares;
}

/// The first step that can change a term, and those after it while `admits` each.
template <class Admits>
Steps steps_while(const Program& program, std::size_t begin, Support cone, Admits admits) {
  Steps steps;
  std::size_t bytes = 0;
  for (std::size_t k = begin; (k = program.next_touching(k, cone)) < program.size(); ++k) {
    if (program[k].centered == nullptr) break;
    const CenteredMap& map = *program[k].centered;
    if ((!admits(map) || method_switches.matrix_bytes.reached_by(bytes)) && !steps.empty()) break;
    bytes += map.gate->entries().size_bytes();
    steps.push_back(&map);
    cone.pass_through(program[k]);
  }
  return steps;
}

/// About how many terms the largest coset of these steps has.
std::size_t largest_coset(const TermSample& sample, std::span<const CenteredMap* const> steps) {
  const std::size_t words = sample.layout.words();
  std::vector<Word> outside(words, ~Word{0});
  for (const CenteredMap* step : steps) {
    for (const Qubit qubit : step->qubits) {
      if (const auto slot = sample.layout.slot(qubit))
        outside[*slot / kQubitsPerWord] &= ~letter_bits(Letter::Y, *slot);
    }
  }
  std::vector<std::uint32_t> sizes(std::bit_ceil(2 * sample.size()));
  const int shift = 64 - std::countr_zero(sizes.size());
  std::size_t most = 0;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    // The hash that chose the sample would give all its strings the same high bits.
    Word label = 0x2545F4914F6CDD1D;
    for (std::size_t w = 0; w < words; ++w) label = mix(label, sample[k][w] & outside[w]);
    most = std::max<std::size_t>(most, ++sizes[label >> shift]);
  }
  // So many meet by chance.
  constexpr std::size_t kChance = 5;
  return most <= kChance ? 0 : most * sample.terms / sample.size();
}

}  // namespace

std::size_t centered_steps(const Program& program, std::size_t begin, const Support& support,
                           const TermSample& sample, const Truncation& truncation, std::size_t room,
                           bool for_many_threads) {
  // A smaller share of a large sum makes stages too short to pay for their pass.
  constexpr std::size_t kCosetsInSum = 32;
  constexpr std::size_t kMostGrowth = 16;
  const std::size_t terms = std::max<std::size_t>(sample.terms, 1);
  const std::size_t always = method_switches.centered_coset.size / (for_many_threads ? 8 : 1);
  const std::size_t coset =
      std::clamp<std::size_t>(room, 1, std::max({always, terms / kCosetsInSum, std::size_t{1}}));
  const std::size_t growth = std::min(growth_limit(truncation, terms) / terms / 4,
                                      std::max<std::size_t>(room / std::min(terms, coset), 1)) *
                             4;

  // Under a threshold alone, a stage that grows the sum too much costs only some speed.
  const bool must_hold =
      truncation.max_terms() || room < SIZE_MAX || !truncation.shortcuts().size_limits_growth;
  // A few terms reach few gates of a long stage, whose matrices would cost more than they do.
  constexpr std::size_t kFewTerms = 128;
  if (terms < kFewTerms || (must_hold && !is_held_by_threshold(sample, truncation))) {
    // A term may become every string on the stage's qubits.
    const std::size_t most_qubits = (std::bit_width(std::min(growth, coset) | 1) - 1) / 2;
    std::set<Qubit> qubits;
    const Steps steps = steps_while(program, begin, support, [&](const CenteredMap& map) {
      qubits.insert(map.qubits.begin(), map.qubits.end());
      return qubits.size() <= most_qubits;
    });
    return std::max<std::size_t>(steps.size(), 1);
  }

  const std::vector<double> shares = occupancy(sample);
  // The sample does not show the terms that the stage will make, which in a small sum are most.
  const double unseen = 1 / std::sqrt(static_cast<double>(terms) + 16);
  auto doublings = static_cast<double>(std::bit_width(std::min(growth, kMostGrowth)) - 1);
  const Steps steps = steps_while(program, begin, support, [&](const CenteredMap& map) {
    double touched = unseen;
    for (const Qubit qubit : map.qubits) {
      if (const auto slot = sample.layout.slot(qubit)) touched += (1 - touched) * shares[*slot];
    }
    // A gate at full strength makes about four terms of one.
    return (doublings -= 2 * map.strength * touched) >= 0;
  });
  if (terms <= coset || steps.empty()) return std::max<std::size_t>(steps.size(), 1);
  method_switches.centered_coset.note();
  const auto fits = [&](const CenteredMap* const& last) {
    return largest_coset(sample, {steps.data(), &last + 1}) <= coset;
  };
  return std::partition_point(steps.begin() + 1, steps.end(), fits) - steps.begin();
}

}  // namespace paulium::engine
