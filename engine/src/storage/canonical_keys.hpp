// Canonical order is that of dense labels in a dictionary: I < X < Y < Z, qubit 0 first.
#pragma once

#include <cstddef>

#include "storage/layout.hpp"

namespace paulium::engine {

/// Turns rows into keys whose words compare in canonical order.
class CanonicalKeys {
 public:
  explicit CanonicalKeys(const Layout& layout);

  std::size_t words() const { return words_; }
  void operator()(const Word* row, Word* key) const;

 private:
  std::size_t words_;
  Relayout to_sorted_;
};

}  // namespace paulium::engine
