#include "methods/symmetry/gate_figures.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

namespace paulium::engine {
namespace {

/// Whether trading two of its qubits gives the same set of matrices.
bool is_even_in(const Channel& channel, std::size_t a, std::size_t b) {
  const std::size_t last = channel.arity() - 1;
  const std::size_t size = std::size_t{1} << channel.arity();
  const auto traded = [&](std::size_t index) {
    const std::size_t differ = (index >> (last - a) ^ index >> (last - b)) & 1;
    return index ^ differ << (last - a) ^ differ << (last - b);
  };
  std::vector<GateMatrix> others = channel.matrices();
  for (std::size_t m = 0; m < others.size(); ++m) {
    for (std::size_t k = 0; k < size * size; ++k)
      others[m][traded(k / size) * size + traded(k % size)] = channel.matrices()[m][k];
  }
  return std::ranges::is_permutation(others, channel.matrices());
}

/// The letter that a unitary leaves as it is on one of its qubits, or I.
Letter kept_letter(const Transfer& matrix, unsigned place) {
  for (unsigned letter = 1; letter < 4; ++letter) {
    if (matrix(letter << 2 * place, letter << 2 * place) != 1) continue;
    const auto image =
        matrix.entries().subspan((letter << 2 * place) * matrix.size(), matrix.size());
    if (std::ranges::count(image, 0.0) + 1 == matrix.size()) return static_cast<Letter>(letter);
  }
  return Letter::I;
}

}  // namespace

std::uint32_t GateFigures::find(const PauliString& shape) const {
  const auto found = shape_numbers_.find(shape);
  return found != shape_numbers_.end() ? found->second : shapes_.size();
}

std::uint32_t GateFigures::number_of(const PauliString& shape) {
  const auto [entry, is_new] = shape_numbers_.try_emplace(shape, shapes_.size());
  if (is_new) shapes_.push_back(shape);
  return entry->second;
}

const GateFigures::OfChannel& GateFigures::of_channel(const Gate& gate) {
  const Channel& channel = *gate.channel;
  const auto [entry, is_new] = channels_.try_emplace(&channel);
  if (!is_new) return entry->second;
  std::vector<double> numbers = channel.probabilities();
  for (const GateMatrix& matrix : channel.matrices()) {
    for (const Complex value : matrix) numbers.insert(numbers.end(), {value.real(), value.imag()});
  }
  numbers.push_back(static_cast<double>(channel.arity()));
  auto& [number, roles] = entry->second;
  number = channel_numbers_.try_emplace(numbers, channel_numbers_.size()).first->second;
  for (std::size_t k = 0; k < gate.qubits.size(); ++k) {
    std::size_t first = 0;
    while (!is_even_in(channel, first, k)) ++first;
    roles[k] = static_cast<Letter>(first + 1);
  }
  return entry->second;
}

Figure GateFigures::of(const Gate& gate) {
  const bool is_controlled = gate.kind == GateKind::cx || gate.kind == GateKind::cy;
  const auto [number, roles] =
      gate.channel ? of_channel(gate)
                   : OfChannel{0, {Letter::X, is_controlled ? Letter::Z : Letter::X}};
  PauliString shape;
  for (std::size_t k = 0; k < gate.qubits.size(); ++k) shape.set(gate.qubits[k], roles[k]);
  const auto colour = colours_.try_emplace(
      {gate.kind, gate.angle.constant, number, gate.angle.multiples}, colours_.size());
  return {colour.first->second, number_of(gate.qubits.empty() ? gate.generator : shape)};
}

std::vector<PauliString> axes_of(const Gate& gate) {
  if (gate.qubits.empty()) return {gate.generator};
  std::vector<PauliString> axes;
  if (const auto turns = gate.channel ? std::nullopt : as_clifford(gate)) {
    for (const QuarterTurns& turn : *turns) axes.push_back(turn.generator);
    return axes;
  }
  for (unsigned k = 0; k < gate.qubits.size(); ++k) {
    const Letter kept = gate.kind == GateKind::dephase ? Letter::Z
                        : gate.kind == GateKind::unitary
                            ? kept_letter(gate.channel->heisenberg(), k)
                            : Letter::I;
    if (kept == Letter::I) axes.emplace_back(Letter::X, gate.qubits[k]);
    axes.emplace_back(kept == Letter::I ? Letter::Z : kept, gate.qubits[k]);
  }
  return axes;
}

bool is_pauli_noise(const Gate& gate) {
  return gate.channel && gate.channel->matrices().empty() && gate.kind != GateKind::reset &&
         gate.kind != GateKind::amplitude_damping;
}

std::string describe(const Gate& gate) {
  std::ostringstream text;
  text << gate_name(gate.kind);
  if (gate.qubits.empty()) text << " about " << gate.generator.sparse_label();
  for (const Qubit& qubit : gate.qubits)
    text << (&qubit == gate.qubits.data() ? " on " : ", ") << qubit;
  if (gate.kind == GateKind::rotation) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), gate.angle.constant);
    text << " by " << digits.data();
  }
  return text.str();
}

}  // namespace paulium::engine
