#include "schedule/program.hpp"

#include <algorithm>

#include "storage/size_switches.hpp"

namespace paulium::engine {

Program::Program(Operations operations) : operations_(std::move(operations)), gates_before_(1) {
  gates_before_.reserve(size() + 1);
  for (const Operation& operation : operations_) {
    is_centered_ |= operation.centered != nullptr;
    gates_before_.push_back(gates_before_.back() + static_cast<std::uint32_t>(operation.gates));
  }
}

const Program::Index& Program::index() const {
  std::call_once(indexed_, [&] {
    for (std::uint32_t k = 0; k < size(); ++k) {
      const Operation& operation = operations_[k];
      if (operation.acts_everywhere()) index_.everywhere.push_back(k);
      operation.for_each_qubit([&](Qubit qubit) { index_.by_qubit[qubit].push_back(k); });
    }
  });
  return index_;
}

std::size_t Program::next_touching(std::size_t k, const Support& support) const {
  // A jump costs a lookup for each qubit, so as many operations are tried one by one before it.
  for (std::size_t tries = speed_switches.idle_operations.size;;) {
    for (const std::size_t end = std::min(size(), k + tries); k < end; ++k) {
      if (support.is_touched_by(operations_[k])) return k;
    }
    if (k == size()) return k;
    speed_switches.idle_operations.note();
    std::size_t next = size();
    const auto consider = [&](const std::vector<std::uint32_t>& places) {
      const auto found = std::lower_bound(places.begin(), places.end(), k);
      if (found != places.end()) next = std::min<std::size_t>(next, *found);
    };
    consider(index().everywhere);
    tries = speed_switches.idle_operations.size;
    support.for_each_qubit([&](Qubit qubit) {
      ++tries;
      if (const auto found = index_.by_qubit.find(qubit); found != index_.by_qubit.end())
        consider(found->second);
    });
    k = next;
  }
}

}  // namespace paulium::engine
