#pragma once

#include <functional>

#include "rules/dropped.hpp"
#include "runtime/run.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// A user's function, on the rows of one layout.
struct FunctionPass {
  const TermFunction& function;
  /// For error messages.
  const char* name;
  const Layout& layout;
  std::size_t qubits;
  /// The function sees the coefficients divided by this.
  double unit = 1;
  /// Is told of each row that changes, and of the size of the change.
  std::function<void(const Word* row, double change)> changed{};

  /// Collective. Frees the blocks as it goes. If a result is complex, so are the rows of all ranks.
  Terms operator()(Run& run, Terms terms) const;
};

}  // namespace paulium::engine
