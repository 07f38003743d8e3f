// The limits that cut a whole sum between stages. The rows stay in their bins. Collective.
#pragma once

#include "passes/router.hpp"

namespace paulium::engine {

/// For a sum that has more.
void apply_max_terms(Run& run, Truncation& truncation, const Layout& layout, Written& written);

void apply_max_error(Run& run, Truncation& truncation, const Layout& layout, Written& written);

void apply_max_memory(Router& router, Truncation& truncation, MemoryGuard& guard, Written& written);

}  // namespace paulium::engine
