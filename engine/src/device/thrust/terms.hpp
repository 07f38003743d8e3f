// All that the host asks of the device. Only its source is compiled with Thrust.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <new>

#include "device/thrust/views.hpp"
#include "runtime/exact_sum.hpp"

namespace paulium::engine::device {

class DeviceFull : public std::bad_alloc {
 public:
  const char* what() const noexcept override { return "the GPU has no free memory"; }
};

/// What the devices of this process have done, for the benchmarks and the tests.
struct Counts {
  using Count = std::atomic<std::size_t>;

  /// Whether kernels count `lookups` and `bytes`, which costs time.
  bool in_kernels = false;
  /// The terms that each stage or batch began with, added up.
  Count terms{};
  Count rounds{};
  /// Calls of Thrust, and fills. On a GPU, a scan or a sort is several kernels.
  Count launches{};
  Count waits{};
  Count lookups{};
  /// Of columns and table slots that kernels read or wrote, each once for each pass.
  Count bytes{};
  /// Between the host and the device.
  Count bytes_copied{};
  /// Times that a round found too little room.
  Count tidyings{};
  /// Times that a stage or a batch did not fit.
  Count overflows{};
  Count batches{};
  /// Times that held terms were copied to the host.
  Count downloads{};
  /// Those that fitted in no batch, and ran on the CPU.
  Count buckets_on_host{};
};
inline Counts counts;

/// What a stage has left.
struct StageResult {
  std::size_t terms = 0;
  /// The OR of their strings.
  std::vector<Word> support{};
  /// Its `scale` is for the caller to set.
  Tally dropped{};
};

/// Real terms on a device, in a column for each word of a row. A row whose value is 0 is no term.
/// One thread at a time may use it. Whatever throws DeviceFull has changed no row.
class Terms {
 public:
  /// The devices that this process sees. Throws BadArgument if there is none.
  static int count_devices();
  static std::unique_ptr<Terms> on_device(int device);
  virtual ~Terms() = default;

  virtual std::size_t words() const = 0;
  virtual std::size_t rows() const = 0;
  /// Forgets the rows, and makes this many that must then be written.
  virtual void reset(std::size_t words, std::size_t rows) = 0;
  /// The host's `columns` lie end to end, each with `count` rows.
  virtual void write(std::size_t first, std::size_t count, const Word* columns) = 0;
  virtual void read(std::size_t first, std::size_t count, Word* columns) = 0;

  /// It calls `poll` between rounds.
  virtual StageResult run(const StageInput& input, const std::function<void()>& poll) = 0;
  virtual ExactSum expectation(const StateInput& input) = 0;
};

}  // namespace paulium::engine::device
