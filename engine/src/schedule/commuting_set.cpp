#include "schedule/commuting_set.hpp"

#include <algorithm>

#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

unsigned flag(Letter letter) { return 1U << static_cast<unsigned>(letter); }

}  // namespace

bool CommutingSet::admits(const PauliString& generator) const {
  bool commutes = true;
  generator.for_each_letter([&](Qubit qubit, Letter letter) {
    const auto found = by_qubit_.find(qubit);
    if (!commutes || found == by_qubit_.end()) return;
    const auto& [letters, members] = found->second;
    if (letters == flag(letter)) return;
    commutes = std::all_of(members.begin(), members.end(),
                           [&](const PauliString* other) { return generator.commutes(*other); });
  });
  return commutes;
}

void CommutingSet::add(const PauliString& generator) {
  std::size_t crowd = 0;
  generator.for_each_letter([&](Qubit qubit, Letter /*letter*/) {
    crowd = std::max(crowd, by_qubit_[qubit].members.size());
  });
  // What commutes with the others commutes with their products.
  if (speed_switches.generators_on_qubit.reached_by(crowd) && !is_independent(generator)) return;
  ++remembered_;
  generator.for_each_letter([&](Qubit qubit, Letter letter) {
    auto& [letters, members] = by_qubit_[qubit];
    letters |= flag(letter);
    members.push_back(&generator);
  });
}

bool CommutingSet::is_independent(PauliString string) {
  while (!string.is_identity()) {
    const auto [index, bits] = string.pieces().front();
    const auto [entry, added] = basis_.try_emplace(64 * index + lowest_bit(bits), string);
    if (added) return true;
    string = (string * entry->second).string;
  }
  return false;
}

}  // namespace paulium::engine
