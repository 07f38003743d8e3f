// `max_weight`, `weight_decay` and `sample`.
#include "rules/registry.hpp"

namespace paulium::engine {
namespace {

StringProperty property_of(Weight weight) {
  if (weight == Weight::pauli) return StringProperty::support;
  return weight == Weight::xy ? StringProperty::flips : StringProperty::majorana_weight;
}

}  // namespace

std::optional<StringRule> floors_rule(const Options& options) {
  const bool decays = options.threshold > 0 && options.weight_decay < 1;
  const bool samples = options.threshold > 0 && options.sample;
  const bool weighs = decays || options.max_weight;
  if (!weighs && !samples) return std::nullopt;
  return StringRule{
      .traits = {.reads = weighs ? property_of(options.weight) : StringProperty::nothing,
                 .reads_size = decays || samples,
                 .enlarges = samples},
      .floors = FloorSettings{.weight = options.weight,
                              .max_weight = options.max_weight.value_or(SIZE_MAX),
                              .threshold = decays || samples ? options.threshold : 0,
                              .decay = decays ? options.weight_decay : 1,
                              .seed = samples ? std::optional(options.seed) : std::nullopt}};
}

}  // namespace paulium::engine
