#include "loop/centered_stages.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "loop/stage_size.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// With no threshold, a gate multiplies the terms that it touches by about two to this power.
constexpr double kFreeDoublings = 3;
/// With one, it does by about two to the power of twice its strength. A stage may double the sum this
/// many times.
constexpr double kMostDoublings = 4;
/// A coset may have this share of a large sum. A smaller one makes stages too short for their pass.
constexpr std::size_t kCosetsInSum = 32;

/// The share of the sample that has a letter in each slot.
std::vector<double> occupancy(const StringSample& sample) {
  const std::size_t words = sample.layout.words();
  std::vector<double> shares(words * kQubitsPerWord);
  const double each = static_cast<double>(words) / static_cast<double>(sample.strings.size());
  for (std::size_t at = 0; at < sample.strings.size(); ++at) {
    for (Word rest = occupied_bits(sample.strings[at]); rest != 0; rest &= rest - 1)
      shares[at % words * kQubitsPerWord + lowest_bit(rest)] += each;
  }
  return shares;
}

/// About how many terms the largest coset of these steps has.
std::size_t largest_coset(const StringSample& sample, std::span<const CenteredMap* const> steps) {
  const std::size_t words = sample.layout.words();
  std::vector<Word> outside(words, ~Word{0});
  for (const CenteredMap* step : steps) {
    for (const Qubit qubit : step->qubits) {
      if (const auto slot = sample.layout.slot(qubit))
        outside[*slot / kQubitsPerWord] &= ~letter_bits(Letter::Y, *slot);
    }
  }
  const std::size_t count = sample.strings.size() / words;
  std::vector<std::uint32_t> sizes(std::bit_ceil(2 * count + 2));
  const int shift = 64 - std::countr_zero(sizes.size());
  std::size_t most = 0;
  for (std::size_t k = 0; k < count; ++k) {
    // The hash that chose the sample would give all its strings the same high bits.
    Word label = 0x2545F4914F6CDD1D;
    for (std::size_t w = 0; w < words; ++w)
      label = mix(label, sample.strings[k * words + w] & outside[w]);
    most = std::max<std::size_t>(most, ++sizes[label >> shift]);
  }
  // So many meet by chance.
  constexpr std::size_t kChance = 5;
  return most <= kChance ? 0 : most * sample.terms / count;
}

}  // namespace

std::size_t centered_steps(const Program& program, std::size_t begin, Support cone,
                           const StringSample& sample, const Truncation& truncation,
                           std::size_t room) {
  const std::size_t terms = std::max<std::size_t>(sample.terms, 1);
  const std::vector<double> shares = occupancy(sample);
  // The sample does not show the terms that the stage will make, which in a small sum are most.
  const double unseen = 1 / std::sqrt(static_cast<double>(terms) + 16);
  const std::size_t growth = growth_limit(truncation, terms) / terms;
  double doublings = std::min(kMostDoublings, static_cast<double>(std::bit_width(growth) - 1));
  std::vector<const CenteredMap*> steps;
  for (std::size_t k = begin, bytes = 0; (k = program.next_touching(k, cone)) < program.size(); ++k) {
    const CenteredMap& map = *program[k].centered;
    double touched = unseen;
    for (const Qubit qubit : map.qubits) {
      if (const auto slot = sample.layout.slot(qubit)) touched += (1 - touched) * shares[*slot];
    }
    doublings -= touched * (truncation.shortcuts().size_limits_growth ? 2 * map.strength : kFreeDoublings);
    if (!steps.empty() && (doublings < 0 || method_switches.matrix_bytes.reached_by(bytes))) break;
    bytes += map.gate->entries().size_bytes();
    steps.push_back(&map);
    cone.pass_through(program[k]);
  }

  const std::size_t most = std::min(room, std::max(method_switches.centered_coset.size, terms / kCosetsInSum));
  if (terms <= most || steps.empty()) return std::max<std::size_t>(steps.size(), 1);
  method_switches.centered_coset.note();
  const auto fits = [&](const CenteredMap* const& last) {
    return largest_coset(sample, {steps.data(), &last + 1}) <= most;
  };
  return std::partition_point(steps.begin() + 1, steps.end(), fits) - steps.begin();
}

}  // namespace paulium::engine
