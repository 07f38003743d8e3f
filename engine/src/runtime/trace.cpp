#include "runtime/trace.hpp"

#include <array>
#include <ctime>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "paulium/engine/threads.hpp"

namespace paulium {
namespace engine {

struct Trace {
  struct Entry {
    std::size_t pass;
    TracedWork::Kind kind;
    std::size_t task;
    std::size_t round;
    double seconds;
  };

  /// Those begun.
  std::size_t passes = 0;
  std::mutex mutex;
  std::vector<Entry> entries;
};

namespace {

thread_local TracedWork* current_work = nullptr;

double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

TracedWork::TracedWork(Kind kind, std::size_t round)
    : trace_(current_work != nullptr ? current_work->trace_ : nullptr), kind_(kind), round_(round) {
  if (trace_ == nullptr) return;
  task_ = current_work->task_;
  begin();
}

TracedWork::TracedWork(const TracedPass& pass, std::size_t task)
    : trace_(pass.serial_ != nullptr ? pass.serial_->trace_ : nullptr),
      kind_(Kind::task),
      task_(task) {
  if (trace_ != nullptr) begin();
}

TracedWork::TracedWork(Trace& trace) : trace_(&trace), kind_(Kind::serial) { begin(); }

void TracedWork::begin() {
  outer_ = std::exchange(current_work, this);
  start_ = entered_ = processor_seconds();
}

void TracedWork::end() {
  const double now = processor_seconds();
  record(now);
  current_work = outer_;
  if (outer_ != nullptr) outer_->start_ += now - entered_;
}

void TracedWork::record(double now) {
  const std::lock_guard lock(trace_->mutex);
  trace_->entries.push_back({trace_->passes, kind_, task_, round_, now - start_});
}

TracedPass::TracedPass() {
  if (current_work == nullptr || current_work->kind_ != TracedWork::Kind::serial) return;
  serial_ = std::exchange(current_work, nullptr);
  serial_->record(processor_seconds());
  ++serial_->trace_->passes;
}

TracedPass::~TracedPass() {
  if (serial_ == nullptr) return;
  current_work = serial_;
  serial_->start_ = processor_seconds();
}

}  // namespace engine

std::string traced(const std::function<void()>& calls) {
  constexpr std::array kKinds{"serial", "task", "pack", "drive", "wait", "unpack"};
  engine::Trace trace;
  {
    const engine::TracedWork all(trace);
    calls();
  }
  std::ostringstream text;
  text << "pass,kind,task,round,seconds\n";
  for (const auto& [pass, kind, task, round, seconds] : trace.entries) {
    text << pass << ',' << kKinds[static_cast<std::size_t>(kind)] << ',' << task << ',' << round
         << ',' << seconds << '\n';
  }
  return text.str();
}

}  // namespace paulium
