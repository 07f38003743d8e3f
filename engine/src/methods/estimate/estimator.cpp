#include "methods/estimate/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "methods/estimate/verdict.hpp"
#include "paulium/transport/collectives.hpp"
#include "paulium/transport/host.hpp"
#include "storage/block_pool.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// A run that was predicted to fit is given up this share of the call's time after its end.
constexpr double kGrace = 0.1;
/// The first run has this long in any case, so that there is a value.
constexpr double kSecondsOfFirstRun = 1;
/// A shorter run is made again, and not saved as it goes.
constexpr double kLongSeconds = 5;
constexpr double kSecondsBetweenLooks = 0.004;

bool fits(const Answer& answer, const Question& question) {
  const std::size_t times = question.num_times();
  const std::size_t numbers = times * question.num_numbers();
  return answer.numbers.size() == numbers && answer.error_bound.size() == times &&
         answer.discarded_norm.size() == times &&
         answer.step_errors.size() == (question.hamiltonian != nullptr ? numbers : 0);
}

}  // namespace

Estimator::Estimator(Run& run, const Question& question, const Goal& goal)
    : run_(run),
      question_(question),
      goal_(goal),
      sequence_(run.options()),
      search_(question, methods_for(question), goal.tolerance) {
  accounts_.stats = run.stats;
}

Estimate Estimator::complete(Word digest) {
  const Options& given = run_.options();
  if (given.check_only) answer({}, given);
  Journal journal(run_, digest);
  resume(journal);
  while (!search_.is_done()) {
    const double left = goal_.seconds - journal.seconds();
    const auto move = journal.pending() ? journal.pending() : search_.next({left, free_bytes()});
    if (!move) break;
    Options options = sequence_.options();
    if (!given.checkpoint.empty() &&
        (journal.pending() || move->seconds >= std::min(kLongSeconds, given.checkpoint_every))) {
      journal.begin_long_run(*move);
      options.checkpoint = journal.folder_of_run();
    } else {
      const Options usual;
      std::tie(options.checkpoint, options.checkpoint_every, options.max_seconds,
               options.checkpoint_token) = std::tie(usual.checkpoint, usual.checkpoint_every,
                                                    usual.max_seconds, usual.checkpoint_token);
    }
    std::optional<Journal::Entry> entry;
    try {
      entry = attempt(*move, options, left + kGrace * goal_.seconds);
    } catch (const Checkpointed&) {
      journal.save();
      throw;
    }
    if (!entry) break;
    take(*entry);
    journal.add(*entry, search_.is_done());
  }
  // The same call then gives the same result, and one with more time goes on.
  journal.save(search_.is_done() || std::isinf(goal_.seconds) ? 0 : (1 + kGrace) * goal_.seconds);
  return result();
}

void Estimator::resume(const Journal& journal) {
  const auto check = [&](const Move& move) {
    if (move.ladder >= search_.ladders().size()) WordStream::refuse();
  };
  for (const Journal::Entry& entry : journal.entries()) {
    if (search_.is_done()) return;
    check(entry.move);
    if (entry.answer && !fits(*entry.answer, question_)) WordStream::refuse();
    take(entry);
    if (!entry.answer) continue;
    const Method& method = search_.ladders()[entry.move.ladder].method();
    accounts_.stats.resumed_from_gate +=
        static_cast<std::size_t>(gates_of(question_, method.integration));
  }
  if (journal.pending()) check(*journal.pending());
}

double Estimator::free_bytes() const {
  const Options& options = run_.options();
  if (!options.spill.empty()) return INFINITY;
  // Asking the system is slow beside a small run.
  const auto is_small = [](const MethodLadder& ladder) { return ladder.bytes_for(1) < 1e7; };
  if (!options.max_memory && std::ranges::all_of(search_.ladders(), is_small)) return INFINITY;
  const std::size_t free =
      std::min(options.max_memory.value_or(SIZE_MAX),
               transport::available_memory() / run_.comm().ranks_on_host() + idle_pool_bytes());
  return transport::reduced(run_.comm(), static_cast<double>(free), Reduction::min);
}

std::optional<Journal::Entry> Estimator::attempt(const Move& move, Options options,
                                                 double seconds_left) {
  const bool is_first = search_.estimate().runs.empty();
  const double start = run_.seconds();
  const double deadline = start + std::max(seconds_left, is_first ? kSecondsOfFirstRun : 0);
  const std::size_t bytes_before = memory_in_use();
  std::size_t most_bytes = bytes_before;
  bool is_late = false;
  Journal::Entry entry{move};
  try {
    entry.answer = run_.comm().together([&] {
      const InterruptHook hook(
          [&] {
            most_bytes = std::max(most_bytes, memory_in_use());
            is_late = run_.seconds() > deadline;
            if (is_late) throw Interrupted("out of time");
          },
          kSecondsBetweenLooks);
      return answer(move, std::move(options));
    });
  } catch (const Interrupted&) {
    if (transport::reduced(run_.comm(), is_late ? 1 : 0, Reduction::max) == 0) throw;
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    if (is_first) throw;
    entry.lacked_memory = true;
  }
  if (!entry.answer) return entry;
  Answer& found = *entry.answer;
  const double seconds = transport::reduced(run_.comm(), run_.seconds() - start, Reduction::max);
  // Only a part of a resumed run has been timed.
  found.seconds = found.stats.resumed_from_gate > 0 ? std::max(seconds, move.seconds) : seconds;
  found.bytes = transport::reduced(run_.comm(), most_bytes - bytes_before, Reduction::max);
  // The options would not repeat a run in which memory has dropped terms.
  entry.lacked_memory = found.stats.memory_limited;
  const auto is_finite = [](Complex number) { return std::isfinite(std::abs(number)); };
  if (entry.lacked_memory || !std::ranges::all_of(found.numbers, is_finite)) entry.answer.reset();
  return entry;
}

/// Nothing for a method that does not apply.
std::optional<Answer> Estimator::answer(const Move& move, Options options) {
  const Method& method = search_.ladders()[move.ladder].method();
  bool merges = false;
  if (method.merging != Method::Merging::never) {
    std::optional<bool>& pays = merging_pays_[method.is_continuous() ? 1 : 0];
    if (!pays) pays = merging_pays(question_, method, options);
    merges = *pays;
  }
  if (method.merging == Method::Merging::always && !merges) return std::nullopt;
  options = method.options(question_, move.level, merges, std::move(options));
  // A run counts only its own circuit against `max_memory`.
  std::erase_if(runs_, [&](const auto& kept) {
    return kept.first != move.ladder &&
           (options.max_memory || !search_.ladders()[kept.first].is_open);
  });
  return runs_.try_emplace(move.ladder, question_, method, options).first->second.run(options);
}

void Estimator::take(const Journal::Entry& entry) {
  search_.lacks_memory |= entry.lacked_memory;
  if (!entry.answer) return search_.close(entry.move.ladder);
  search_.add(entry.move, *entry.answer);
  sequence_.add({.stats = entry.answer->stats}, accounts_);
  if (goal_.watch) run_.comm().call_back([&] { goal_.watch(result()); });
}

Estimate Estimator::result() const {
  Estimate estimate = search_.estimate();
  Stats& stats = estimate.stats = accounts_.stats;
  std::tie(stats.simd, stats.threads, stats.ranks) =
      std::tie(run_.stats.simd, run_.stats.threads, run_.stats.ranks);
  stats.seconds = run_.seconds();
  stats.memory_limited = search_.lacks_memory;
  // The uncertainty allows for it.
  stats.suggested_threshold = 0;
  if (const MethodLadder* best = best_of(search_.ladders())) {
    stats.symmetry_order = best->answer().stats.symmetry_order;
    stats.wrapped = best->answer().stats.wrapped;
  }
  return estimate;
}

}  // namespace paulium::engine
