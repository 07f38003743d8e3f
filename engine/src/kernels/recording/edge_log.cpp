#include "kernels/recording/edge_log.hpp"

namespace paulium::engine {

EdgeLog::~EdgeLog() = default;

}  // namespace paulium::engine
