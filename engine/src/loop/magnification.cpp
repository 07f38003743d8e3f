#include "loop/magnification.hpp"

#include <algorithm>
#include <numeric>

#include "schedule/lindblad.hpp"

namespace paulium::engine {

void Magnification::start(std::span<const Qubit> qubits) {
  std::vector<Word> bits;
  for (const Qubit qubit : qubits) {
    if (qubit == Layout::kFree) continue;
    bits.resize(std::max(bits.size(), words_for(qubit + 1)));
    bits[qubit / kQubitsPerWord] |= letter_bits(Letter::Y, qubit);
  }
  cone_ = Support(std::move(bits));
}

void Magnification::enter(const Program& program) {
  ahead_.assign(program.size() + 1, 0);
  for (std::size_t k = 0; (k = program.next_touching(k, cone_)) < program.size(); ++k) {
    if (program[k].noise) ahead_[k] = log_gain(*program[k].noise);
    cone_.pass_through(program[k]);
  }
  std::partial_sum(ahead_.rbegin(), ahead_.rend(), ahead_.rbegin());
}

void Magnification::expect_later(const Program& program, std::size_t repeats) {
  for (const Operation& operation : program.operations()) {
    if (operation.noise) later_ += static_cast<double>(repeats) * log_gain(*operation.noise);
  }
}

void Magnification::put(WordStream& stream, std::size_t begin) const {
  stream.put(cone_.words(), std::span(ahead_).subspan(begin));
}

void Magnification::get(WordStream& stream, const Program& rest) {
  std::vector<Word> cone;
  stream.get(cone, ahead_);
  if (ahead_.size() != rest.size() + 1) WordStream::refuse();
  cone_ = Support(std::move(cone));
}

double log_gain(const Program& program, std::span<const Qubit> qubits) {
  Magnification magnification;
  magnification.start(qubits);
  magnification.enter(program);
  return magnification.from(0);
}

}  // namespace paulium::engine
