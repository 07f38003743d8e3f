// The hot loops, compiled once for each instruction set and picked at run time.
//
// An inline function that is compiled with newer instructions can win at link time and crash an
// older CPU. So code that those units include is a template on `Simd`, or PAULIUM_INLINE, or
// defined elsewhere. A test checks their symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage/rows.hpp"

namespace paulium::engine {

struct ActionTable;
struct CliffordMap;
struct FactorPair;
struct NoiseRun;
struct Partition;
struct Stage;
class Worker;

/// Rows that no row elsewhere can meet, few enough to work on in cache.
using Bucket = std::span<const RowSpan>;

struct Kernels {
  const char* name;
  /// Each of these writes its results to the worker.
  void (*run_stage)(const Stage& stage, Bucket bucket, Worker& worker);
  /// Adds the coefficients of equal strings, in the order given.
  void (*merge)(Bucket bucket, Worker& worker);
  /// The same in a way that does not depend on the order.
  void (*merge_unordered)(Bucket bucket, Worker& worker);
  void (*multiply_class)(const FactorPair& factors, std::uint32_t target, Worker& worker);
  void (*apply_actions)(const ActionTable& table, RowSpan rows, std::uint32_t target,
                        Worker& worker);

  /// Works in place, and returns the number of rows that are kept.
  std::size_t (*apply_noise)(const Stage& stage, const NoiseRun& run, Word* rows, std::size_t count,
                             Worker& worker);
  /// `scratch` has room for one string.
  void (*apply_clifford)(const CliffordMap& map, Word* rows, std::size_t count, RowShape shape,
                         Word* scratch);
  void (*hash_labels)(const Partition& partition, RowSpan rows, RowShape shape, Word* hashes,
                      Word* scratch);
};

/// The fastest that this CPU and PAULIUM_SIMD allow. Throws for an unknown name there.
const Kernels& select_kernels();

extern const Kernels kScalarKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace paulium::engine
