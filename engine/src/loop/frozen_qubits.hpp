#pragma once

#include <unordered_map>
#include <vector>

#include "paulium/engine/state.hpp"
#include "schedule/program.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// A term contributes to a product state only if each of its letters commutes with that qubit's
/// axis. A qubit is frozen once no operation to come can change whether it does.
class FrozenQubits {
 public:
  FrozenQubits(const Program& program, const ProductState& state);

  /// The mask for `misaligned`, given the first operation to come. Empty if nothing is frozen.
  std::vector<Word> mask(const Layout& layout, std::size_t next) const;

 private:
  const ProductState& state_;
  /// One past the last operation that thaws a qubit.
  std::unordered_map<Qubit, std::size_t> frozen_from_;
};

}  // namespace paulium::engine
