#include "paulium/algebra/fermions.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <string>

namespace paulium {
namespace {

/// An excitation of k electrons has 2^(2k - 1) strings.
constexpr std::size_t kMaxExcited = 8;

void check_modes(const char* name, std::span<const std::int64_t> modes, std::size_t num_modes) {
  for (const std::int64_t mode : modes) {
    const std::string which = "excitation: mode " + std::to_string(mode);
    if (mode < 0 || static_cast<std::size_t>(mode) >= num_modes) {
      throw std::invalid_argument(which + " is out of range for " + std::to_string(num_modes) +
                                  " qubits");
    }
    if (std::count(modes.begin(), modes.end(), mode) > 1)
      throw std::invalid_argument(which + " is repeated in " + name);
  }
}

}  // namespace

PauliString majorana(Qubit mode, Letter letter) {
  PauliString string;
  for (Qubit below = 0; below < mode; ++below) string.set(below, Letter::Z);
  string.set(mode, letter);
  return string;
}

std::vector<Term> times_ladder(std::span<const Term> sum, Qubit mode, bool creates) {
  constexpr std::array<Complex, 4> kPowers{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  const std::array<Term, 2> ladder{
      {{majorana(mode, Letter::X), 0.5}, {majorana(mode, Letter::Y), {0, creates ? -0.5 : 0.5}}}};
  std::vector<Term> product;
  for (const Term& factor : ladder) {
    for (const Term& term : sum) {
      auto [string, phase] = term.string * factor.string;
      product.push_back(
          {std::move(string), term.coefficient * factor.coefficient * kPowers[phase % 4]});
    }
  }
  return product;
}

std::vector<Term> excitation_generator(std::span<const std::int64_t> occupied,
                                       std::span<const std::int64_t> empty, std::size_t num_modes) {
  if (occupied.size() != empty.size() || occupied.empty() || occupied.size() > kMaxExcited) {
    throw std::invalid_argument(
        "excitation: occupied and empty must list as many modes, from 1 to " +
        std::to_string(kMaxExcited) + ", not " + std::to_string(occupied.size()) + " and " +
        std::to_string(empty.size()));
  }
  check_modes("occupied", occupied, num_modes);
  check_modes("empty", empty, num_modes);
  std::vector<Term> product{{{}, 1}};
  for (const std::int64_t mode : empty)
    product = times_ladder(product, static_cast<Qubit>(mode), true);
  std::for_each(occupied.rbegin(), occupied.rend(), [&](std::int64_t mode) {
    product = times_ladder(product, static_cast<Qubit>(mode), false);
  });

  // The strings differ only on the modes themselves.
  std::vector<std::int64_t> modes(occupied.begin(), occupied.end());
  modes.insert(modes.end(), empty.begin(), empty.end());
  std::sort(modes.begin(), modes.end());
  std::map<std::string, Term> merged;
  for (Term& term : product) {
    std::string letters;
    for (const std::int64_t mode : modes)
      letters += "IXZY"[static_cast<unsigned>(term.string[static_cast<Qubit>(mode)])];
    merged.try_emplace(letters, Term{std::move(term.string), 0}).first->second.coefficient -=
        4 * term.coefficient.imag();
  }
  std::vector<Term> generator;
  for (auto& [letters, term] : merged) {
    if (term.coefficient != 0.0) generator.push_back(std::move(term));
  }
  return generator;
}

}  // namespace paulium
