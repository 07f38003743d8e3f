// Listing terms in the order of `CanonicalKeys`.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/run.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// The first `limit` of this rank's rows, in canonical order.
std::vector<const Word*> sorted_rows(Run& run, const Layout& layout, const Terms& terms,
                                     std::size_t limit = SIZE_MAX);

/// The same order, for strings of any width.
bool precedes(const PauliString& a, const PauliString& b);

}  // namespace paulium::engine
