#include <cmath>

#include "kernels/instantiate.hpp"

namespace paulium::engine {
namespace {

struct Scalar {
  using Batch = double;
  using Mask = bool;
  struct Flip {};
  static constexpr unsigned kWidth = 1;

  static Batch load(const double* from) { return *from; }
  static void store(double* to, Batch batch) { *to = batch; }
  static Batch abs(Batch batch) { return std::abs(batch); }
  static Batch max(Batch a, Batch b) { return a > b ? a : b; }
  static Batch sqrt(Batch batch) { return std::sqrt(batch); }
  // By masks, because whether a term survives is not predictable.
  static Batch select(Mask mask, Batch yes, Batch no) {
    const Word all = Word{0} - static_cast<Word>(mask);
    return as_double((__builtin_bit_cast(Word, yes) & all) | (__builtin_bit_cast(Word, no) & ~all));
  }
  static unsigned bits(Mask mask) { return static_cast<unsigned>(mask); }
  static Flip make_flip(unsigned /*distance*/) { return {}; }
  static Batch flip(Batch batch, Flip /*by*/) { return batch; }
};

}  // namespace

constinit const Kernels kScalarKernels = instantiate<Scalar>("scalar");

}  // namespace paulium::engine
