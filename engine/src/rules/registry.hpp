#pragma once

#include <optional>
#include <vector>

#include "paulium/engine/options.hpp"
#include "rules/string_rule.hpp"

namespace paulium::engine {

/// Gives nothing if the options do not ask for the rule.
using RuleMaker = std::optional<StringRule> (*)(const Options&);

/// Every string rule, in the order in which they judge a term.
std::vector<RuleMaker>& registered_rules();

std::optional<StringRule> floors_rule(const Options& options);

}  // namespace paulium::engine
