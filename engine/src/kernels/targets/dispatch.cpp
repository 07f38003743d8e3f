#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "kernels/kernels.hpp"
#include "paulium/engine/info.hpp"

namespace paulium {
namespace {

/// Slowest first.
const std::vector<const engine::Kernels*>& usable_kernels() {
  static const auto usable = [] {
    std::vector<const engine::Kernels*> all{&engine::kScalarKernels};
#if defined(__x86_64__)
    // Unlike xsimd's own check, these also ask whether the system saves the wide registers.
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("popcnt")) {
      return all;
    }
    all.push_back(&engine::kAvx2Kernels);
#ifndef PAULIUM_NO_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd")) {
      all.push_back(&engine::kAvx512Kernels);
    }
#endif
#elif defined(__aarch64__)
    all.push_back(&engine::kNeonKernels);
#endif
    return all;
  }();
  return usable;
}

int register_bits(const std::string& level) {
  if (level == "scalar") return 64;
  if (level == "neon") return 128;
  if (level == "avx2") return 256;
  if (level == "avx512" || level.empty()) return 512;
  throw std::invalid_argument("PAULIUM_SIMD is \"" + level +
                              "\": use scalar, avx2, avx512 or neon");
}

}  // namespace

const engine::Kernels& engine::select_kernels() {
  const char* setting = std::getenv("PAULIUM_SIMD");
  std::string cap = setting != nullptr ? setting : "";
  for (char& c : cap) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const int most = register_bits(cap);
  return **std::find_if(usable_kernels().rbegin(), usable_kernels().rend(),
                        [&](const Kernels* level) { return register_bits(level->name) <= most; });
}

std::string version() { return PAULIUM_VERSION; }

std::vector<std::string> simd_levels() {
  std::vector<std::string> names;
  for (const engine::Kernels* level : usable_kernels()) names.emplace_back(level->name);
  return names;
}

std::string simd_level() { return engine::select_kernels().name; }

}  // namespace paulium
