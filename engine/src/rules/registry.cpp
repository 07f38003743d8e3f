#include "rules/registry.hpp"

namespace paulium::engine {

std::vector<RuleMaker>& registered_rules() {
  static std::vector<RuleMaker> makers{floors_rule};
  return makers;
}

}  // namespace paulium::engine
