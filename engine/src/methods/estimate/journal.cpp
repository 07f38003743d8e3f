#include "methods/estimate/journal.hpp"

#include <algorithm>

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

/// It rises when `methods_for`, or the ladders that a search adds to them, change.
constexpr int kVersion = 1;

template <class Move, class Visit>
void visit_move(Move& move, Visit visit) {
  visit(move.ladder, move.level, move.seconds);
}

template <class Answer, class Visit>
void visit_answer(Answer& answer, Visit visit) {
  auto& stats = answer.stats;
  visit(answer.numbers, answer.step_errors, answer.error_bound, answer.discarded_norm,
        answer.repeats, answer.gain, answer.seconds, answer.bytes, stats.peak_terms, stats.stages,
        stats.suggested_threshold, stats.symmetry_order, stats.wrapped);
}

}  // namespace

Journal::Journal(Run& run, Word digest) : run_(run), checkpoint_(run, no_truncation_, digest) {
  std::optional<Archive> saved = checkpoint_.resume();
  if (!saved) return;
  const auto get = [&](auto&... values) { saved->stream.get(values...); };
  const auto is_present = [&] {
    bool present = false;
    return get(present), present;
  };
  int version = 0;
  get(version, earlier_seconds_);
  if (version != kVersion) WordStream::refuse();
  if (is_present()) visit_move(pending_.emplace(), get);
  entries_.resize(saved->stream.get_count());
  for (Entry& entry : entries_) {
    visit_move(entry.move, get);
    get(entry.lacked_memory);
    if (is_present()) visit_answer(entry.answer.emplace(), get);
  }
}

double Journal::seconds() const {
  return earlier_seconds_ +
         transport::reduced(run_.comm(), run_.seconds(), transport::Reduction::max);
}

void Journal::begin_long_run(const Move& move) {
  pending_ = move;
  save();
}

void Journal::add(const Entry& entry, bool is_last) {
  if (!checkpoint_.enabled()) return;
  entries_.push_back(entry);
  if (std::exchange(pending_, std::nullopt)) {
    save();
    if (run_.comm().rank() == 0) std::filesystem::remove_all(folder_of_run());
  }
  if (!is_last && checkpoint_.due(false)) save();
}

void Journal::save(double least_seconds) {
  if (!checkpoint_.enabled()) return;
  // A checkpoint has at least one sum.
  const PauliSum none;
  Snapshot snapshot{{view_of(none)}};
  const auto put = [&](const auto&... values) { snapshot.stream.put(values...); };
  put(kVersion, std::max(seconds(), least_seconds), pending_.has_value());
  if (pending_) visit_move(*pending_, put);
  put(entries_.size());
  for (const Entry& entry : entries_) {
    visit_move(entry.move, put);
    put(entry.lacked_memory, entry.answer.has_value());
    if (entry.answer) visit_answer(*entry.answer, put);
  }
  checkpoint_.save(snapshot);
}

}  // namespace paulium::engine
