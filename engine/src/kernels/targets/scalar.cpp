#include "kernels/targets/instantiate.hpp"

namespace paulium::engine {
namespace {

struct Scalar : ScalarLanes {};

}  // namespace

constinit const Kernels kScalarKernels = instantiate<Scalar>("scalar");

}  // namespace paulium::engine
