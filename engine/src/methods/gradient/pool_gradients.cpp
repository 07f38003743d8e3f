#include <stdexcept>
#include <string>

#include "methods/calls.hpp"
#include "schedule/compile.hpp"

namespace paulium {

PoolGradients pool_gradients(const PauliSum& op, const Circuit& circuit,
                             std::span<const PauliSum> pool, const State& state,
                             const Options& options) {
  const Comm comm = engine::common_comm(options, {std::span(&op, 1), pool});
  return comm.together([&] {
    engine::require_bound(circuit);
    Circuit longer = circuit;
    Values zeros;
    for (std::size_t k = 0; k < pool.size(); ++k) {
      const std::string name = std::to_string(k);
      zeros[name] = 0;
      try {
        longer.evolution(Parameter(name), pool[k]);
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument("pool[" + name + "]: " + error.what());
      }
    }
    Gradient found = gradient(op, longer, state, zeros, options);
    PoolGradients result{found, found.value};
    for (std::size_t k = 0; k < pool.size(); ++k)
      result.values.push_back(found.by_parameter[std::to_string(k)]);
    return result;
  });
}

}  // namespace paulium
