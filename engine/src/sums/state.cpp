#include "paulium/engine/state.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "paulium/algebra/interrupt.hpp"

namespace paulium {
namespace {

/// Amplitudes in single precision are normalised to about this.
constexpr double kNormTolerance = 1e-5;

/// Whether `string` has the first bit of `generator`.
bool has_pivot(const PauliString& string, const PauliString& generator) {
  const auto [index, bits] = generator.pieces().front();
  return std::any_of(string.pieces().begin(), string.pieces().end(),
                     [at = index, pivot = bits & -bits](const auto& piece) {
                       return piece.index == at && (piece.bits & pivot) != 0;
                     });
}

}  // namespace

ProductState::ProductState(std::string_view letters) {
  if (letters.empty()) throw std::invalid_argument("state is empty: use 0, 1, +, -, r or l");
  for (const char letter : letters) {
    const std::size_t at = std::string_view("+-rl01").find(letter);
    if (at == std::string_view::npos) {
      throw std::invalid_argument("state: the character for qubit " +
                                  std::to_string(vectors_.size()) + " is not 0, 1, +, -, r or l");
    }
    vectors_.emplace_back()[at / 2] = at % 2 == 0 ? 1 : -1;
  }
}

ProductState::ProductState(std::vector<Bloch> vectors) : vectors_(std::move(vectors)) {
  if (vectors_.empty()) throw std::invalid_argument("state has no Bloch vector");
  for (std::size_t qubit = 0; qubit < vectors_.size(); ++qubit) {
    const auto [x, y, z] = vectors_[qubit];
    if (!(x * x + y * y + z * z <= 1 + 1e-9)) {
      throw std::invalid_argument("state: the Bloch vector of qubit " + std::to_string(qubit) +
                                  " is NaN or longer than 1");
    }
  }
}

Letter ProductState::axis(Qubit qubit) const {
  const auto [x, y, z] = (*this)[qubit];
  if (x == 0 && y == 0) return Letter::Z;
  if (z != 0 || (x != 0 && y != 0)) return Letter::I;
  return x != 0 ? Letter::X : Letter::Y;
}

StabilizerState::StabilizerState(const std::vector<std::string>& generators) {
  std::vector<PauliString> given;
  for (const std::string& text : generators) {
    InterruptHook::poll();
    const std::string name = "generator " + std::to_string(given.size());
    const std::vector<Term> terms = parse_terms(text);
    if (terms.size() != 1 || (terms[0].coefficient != 1.0 && terms[0].coefficient != -1.0)) {
      throw std::invalid_argument(name + " must be one string with a sign of + or -");
    }
    const PauliString& string = terms[0].string;
    width_ = common_width(width_, string.width());
    for (std::size_t k = 0; k < given.size(); ++k) {
      if (given[k].commutes(string)) continue;
      throw std::invalid_argument(name + " does not commute with generator " + std::to_string(k));
    }
    given.push_back(string);
    PauliProduct signed_string{{}, terms[0].coefficient == 1.0 ? 0U : 2U};
    string.for_each_letter(
        [&](Qubit qubit, Letter letter) { signed_string.string.set(qubit, letter); });
    generators_.push_back(reduced(signed_string));
    if (generators_.back().string.is_identity()) {
      throw std::invalid_argument(name + " is not independent: it is a product of those before it");
    }
  }
}

PauliProduct StabilizerState::reduced(PauliProduct string) const {
  for (const PauliProduct& generator : generators_) {
    if (has_pivot(string.string, generator.string)) string = string * generator;
  }
  return string;
}

int StabilizerState::expectation(const PauliString& string) const {
  const PauliProduct rest = reduced({string});
  if (!rest.string.is_identity()) return 0;
  return rest.phase == 0 ? 1 : -1;
}

StateVector::StateVector(std::vector<Complex> amplitudes, BitOrder bit_order)
    : amplitudes_(std::make_shared<std::vector<Complex>>(std::move(amplitudes))),
      bit_order_(bit_order) {
  if (!std::has_single_bit(amplitudes_->size())) {
    throw std::invalid_argument("the number of amplitudes, " + std::to_string(amplitudes_->size()) +
                                ", is not a power of two");
  }
  double squares = 0;
  for (const Complex amplitude : *amplitudes_) squares += std::norm(amplitude);
  if (!(std::abs(squares - 1) <= kNormTolerance)) {
    throw std::invalid_argument("the amplitudes have norm " + std::to_string(std::sqrt(squares)) +
                                ": normalise them to 1");
  }
}

Width StateVector::width() const {
  return {static_cast<std::size_t>(std::countr_zero(amplitudes_->size())), true};
}

Width State::width() const {
  return std::visit([](const auto& state) { return state.width(); }, kind_);
}

}  // namespace paulium
