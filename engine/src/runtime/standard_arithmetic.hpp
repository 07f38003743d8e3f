#pragma once

#include <cfenv>

namespace paulium::engine {

/// While it lives, this thread rounds to nearest and keeps subnormal numbers. JAX, and programs
/// built with -ffast-math, flush those to zero, and then no rule would drop a term that is zero.
class StandardArithmetic {
 public:
  StandardArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;
  ~StandardArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace paulium::engine
