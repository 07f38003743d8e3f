#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "device/thrust/terms.hpp"
#include "passes/stage_runner.hpp"

namespace paulium::engine::device {

/// One stage for rows that the host holds. The router's threads collect buckets as the exchange
/// delivers them, and take turns on the device. They write its results out, and run the tail.
class Batches {
 public:
  /// `most_rows` is lowered when a batch does not fit.
  Batches(Router& router, Terms& terms, const StageInput& input,
          std::atomic<std::size_t>& most_rows)
      : router_(router), terms_(terms), input_(input), most_rows_(most_rows) {}

  /// Collective.
  Written run(Bins& bins, const StagePass& pass);

  /// For each batch that ran on the device.
  std::vector<Tally> dropped;

 private:
  /// A copy of a bucket.
  using Part = engine::Terms;

  void add(std::size_t worker, Bucket bucket);
  /// Without a `worker`, it runs outside the router's tasks.
  void run_batch(std::span<const Part> parts, std::optional<std::size_t> worker);

  Router& router_;
  Terms& terms_;
  const StageInput& input_;
  std::atomic<std::size_t>& most_rows_;
  std::mutex device_mutex_;
  std::mutex waiting_mutex_;
  std::vector<Part> waiting_;
  std::size_t waiting_rows_ = 0;
};

}  // namespace paulium::engine::device
