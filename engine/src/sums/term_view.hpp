#pragma once

#include "paulium/engine/term_view.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// See `PauliSum::for_each_block`.
void show_blocks(const Layout& layout, const Terms& terms, const BlockVisitor& visit, int threads);

}  // namespace paulium::engine
