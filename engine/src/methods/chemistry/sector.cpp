#include "methods/chemistry/sector.hpp"

#include <algorithm>

#include "paulium/transport/collectives.hpp"
#include "rules/rule.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Calls `visit(qubit)` for each qubit that a string, with qubit q in slot q, flips.
template <class Visit>
void for_each_flip(std::span<const Word> string, Visit visit) {
  for (std::size_t w = 0; w < string.size(); ++w) {
    for (Word rest = string[w] & kLowHalf; rest != 0; rest &= rest - 1)
      visit(static_cast<Qubit>(w * kQubitsPerWord + lowest_bit(rest)));
  }
}

std::span<const Word> row_of(const EchelonBasis& flips, Qubit pivot) {
  return flips.row(std::size_t{64} * (pivot / kQubitsPerWord) + pivot % kQubitsPerWord);
}

EchelonBasis span_of_flips(Run& run, const PauliSum& op, std::size_t qubits, double threshold) {
  const Layout whole = Layout::identity(qubits);
  const Relayout relayout(op.data().layout, whole);
  const Rule rule(threshold);
  EchelonBasis own(whole.words());
  std::vector<Word> flip(whole.words());
  for_each_row(*op.data().terms, [&](const Word* row) {
    InterruptHook::poll();
    if (rule.drops(size_of(row, op.data().terms->shape))) return;
    relayout(row, flip.data());
    for (Word& word : flip) word &= kLowHalf;
    own.insert(flip);
  });
  std::vector<Word> rows;
  for_each_flip(own.pivots(), [&](Qubit pivot) {
    rows.insert(rows.end(), row_of(own, pivot).begin(), row_of(own, pivot).end());
  });
  rows = transport::gathered(run.comm(), rows);
  for (std::size_t at = 0; at < rows.size(); at += whole.words())
    own.insert(std::span(rows).subspan(at, whole.words()));
  return own;
}

}  // namespace

Sector::Sector(Run& run, const PauliSum& op, const std::string& state, double threshold)
    : flips_(span_of_flips(run, op, state.size(), threshold)), z_images_(state.size()) {
  // A qubit's bit is that of `state`, changed by each pivot whose bit differs from that of `state`
  // and whose row flips it.
  for (Qubit qubit = 0; qubit < state.size(); ++qubit)
    z_images_[qubit].phase = state[qubit] == '1' ? 2 : 0;
  for_each_flip(flips_.pivots(), [&](Qubit pivot) {
    for_each_flip(row_of(flips_, pivot), [&](Qubit qubit) {
      z_images_[qubit].string.set(static_cast<Qubit>(kept_.size()), Letter::Z);
      z_images_[qubit].phase ^= state[pivot] == '1' ? 2 : 0;
    });
    kept_.push_back(pivot);
  });
}

bool Sector::holds(const PauliString& string) const {
  std::vector<Word> flip(flips_.pivots().size());
  for (const auto& [index, bits] : string.pieces()) flip[index] = bits & kLowHalf;
  flips_.reduce(flip);
  return std::all_of(flip.begin(), flip.end(), [](Word word) { return word == 0; });
}

PauliProduct Sector::image(const PauliString& string) const {
  // The string is i^y times its X's and then its Z's.
  PauliProduct flips;
  PauliProduct signs;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    if (letter != Letter::X) signs = signs * z_images_[qubit];
    if (letter == Letter::Y) flips.phase = (flips.phase + 1) % 4;
    const auto place = std::lower_bound(kept_.begin(), kept_.end(), qubit);
    if (letter != Letter::Z && place != kept_.end() && *place == qubit)
      flips.string.set(static_cast<Qubit>(place - kept_.begin()), Letter::X);
  });
  return flips * signs;
}

}  // namespace paulium::engine
