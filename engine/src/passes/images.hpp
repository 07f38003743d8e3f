#pragma once

#include "passes/router.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// Collective. Replaces each string by its chosen image, and keeps its coefficient. The rows are
/// then in the layout of the orbits, and equal strings are in the same one of `bins` bins.
Written write_images(Router& router, Orbits& orbits, const Layer* layer, RawSum sum,
                     std::size_t bins);

/// The same rows with more words.
Terms padded(Run& run, Terms terms, std::size_t words);

}  // namespace paulium::engine
