#pragma once

#include "passes/router.hpp"
#include "paulium/engine/state.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Collective. For a state on the axes, the complex rows of X's alone that do to it what the terms
/// do, in its `StateFrame`. So the identity has the expectation value. They are spread over the
/// ranks.
Terms amplitude_rows(Router& router, const Layout& layout, const Terms& terms,
                     const ProductState& state);

}  // namespace paulium::engine
