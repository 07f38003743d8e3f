#pragma once

#include <functional>

#include "paulium/engine/state.hpp"
#include "runtime/run.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Contracts the strings of all these rows at once, and returns what looks a row's value up by its
/// address. Strings share the work for the letters that they begin with.
std::function<double(const Word*)> contract_rows(Run& run, const Layout& layout, const Terms& terms,
                                                 const MatrixProductState& state);

}  // namespace paulium::engine
