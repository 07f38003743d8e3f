// The options that cut a whole sum between stages.
#pragma once

#include "runtime/crew.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Collective. Applies `max_terms`, and cuts the terms to what `max_memory` allows between stages.
/// They stay in their bins.
void enforce_limits(Crew& crew, const Layout& layout, Written& written);

}  // namespace paulium::engine
