#include "rules/registry.hpp"

namespace paulium::engine {

std::optional<StringRule> max_weight_rule(const Options& options) {
  if (!options.max_weight) return std::nullopt;
  return StringRule{.traits = {.sight = Sight::support, .reads_size = false, .enlarges = false},
                    .max_weight = *options.max_weight};
}

}  // namespace paulium::engine
