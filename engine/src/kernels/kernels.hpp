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
struct CosetSpace;
struct FactorPair;
struct ImageBatch;
struct ImageTable;
struct NoiseRun;
struct Partition;
struct PullBack;
struct Replay;
struct SpinGate;
struct Stage;
struct StageTask;
struct Tape;
struct Workspace;
class EdgeLog;
class Rule;
class Sink;

/// Rows that no row elsewhere can meet, few enough to work on in cache.
using Bucket = std::span<const RowSpan>;

struct Kernels {
  const char* name;
  std::size_t lanes;
  /// Each of these writes its results to the sink.
  void (*run_stage)(const StageTask& task, Bucket bucket, Workspace& space, Sink& sink);
  void (*pull_back_stage)(const PullBack& pull, Bucket bucket, Workspace& space, Sink& sink);
  void (*record_stage)(const StageTask& task, Bucket bucket, Workspace& space, Sink& sink,
                       EdgeLog& log);
  /// Adds the coefficients of equal strings, in the order given.
  void (*merge)(Bucket bucket, Workspace& space, Sink& sink);
  /// The same in a way that does not depend on the order.
  void (*merge_unordered)(Bucket bucket, Workspace& space, Sink& sink);
  void (*multiply_class)(const FactorPair& factors, std::uint32_t target, Workspace& space,
                         Sink& sink);
  void (*apply_actions)(const ActionTable& table, RowSpan rows, std::uint32_t target,
                        Workspace& space, Sink& sink);

  /// Works on the sink's staging area, and returns the number of rows that are kept.
  std::size_t (*apply_noise)(const NoiseRun& run, std::size_t count, Sink& sink);
  /// `scratch` has room for one string.
  void (*apply_clifford)(const CliffordMap& map, Word* rows, std::size_t count, RowShape shape,
                         Word* scratch);
  void (*hash_labels)(const Partition& partition, RowSpan rows, RowShape shape, Word* hashes,
                      Word* scratch);
  void (*choose_images)(const ImageTable& table, const ImageBatch& batch, Word* scratch);
  /// The steps of a layer that can act on one string. They last until the next call.
  std::span<const std::uint32_t> (*active_steps)(const Stage& stage, const Word* string,
                                                 CosetSpace& space);
  void (*replay)(const Tape& tape, const Replay& replay);
  /// Takes a batch of the guide's spins through gates, and adds up their components after each.
  void (*follow_spins)(std::span<const SpinGate> gates, float* spins, std::int32_t* sums);
};

/// The fastest that this CPU and PAULIUM_SIMD allow. Throws for an unknown name there.
const Kernels& select_kernels();

extern const Kernels kScalarKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace paulium::engine
