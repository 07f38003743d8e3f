#pragma once

#include <functional>
#include <numeric>
#include <utility>

#include "device/thrust/kernels.hpp"
#include "device/thrust/round.hpp"

namespace paulium::engine::device {

/// Owns the memory of some `Rows`.
struct Columns {
  /// Row numbers, and twice their count, must fit in an `Index`.
  static constexpr std::size_t kMostRows = (std::size_t{1} << 31) - 1;

  Columns() = default;
  Columns(Queue& queue, std::size_t words, std::size_t room) {
    // Each column starts on a line of the cache.
    constexpr std::size_t kLine = 16;
    room = (room + kLine) / kLine * kLine;
    if (room > kMostRows) throw DeviceFull();
    memory = queue.allocate<Word>((words + 1) * room);
    due = queue.allocate<StepIndex>(room);
    rows = {memory.get(), due.get(), static_cast<Index>(room), static_cast<std::uint32_t>(words)};
  }

  Queue::Array<Word> memory;
  Queue::Array<StepIndex> due;
  Rows rows;
  /// Those in use, dead ones too.
  Index count = 0;
};

/// Takes a copy of some rows through one stage: sort, rounds, tail.
///
/// In a layer, rows are sorted by their number of rounds, and those with fewer start later. All
/// then end together, and children go to the end. So a round's rows are one range, and none has
/// finished.
class StageRun {
 public:
  StageRun(Queue& queue, const StageInput& input)
      : queue_(queue),
        plan_(input.task.stage),
        stage_(queue.write_packed(tables_, [&](Packer& packer) { return input.pack(packer); })),
        totals_(queue.zeros<Totals>(1)),
        books_{totals_.get(), counts.in_kernels} {}

  /// It first makes room for `growth` rows for each term.
  void run_rounds(const Columns& input, double growth, const std::function<void()>& poll) {
    const std::vector<Index> starts = start(input, growth);
    if (stage_.is_layer) {
      for (std::size_t left = starts.size() - 2; left > 0; --left) {
        if (starts[left] < terms_before) run_round(starts[left], 0, poll);
      }
    } else if (starts[1] < terms_before) {
      for (StepIndex step = 0; step < stage_.steps; ++step) {
        if (plan_.steps[step].kind == Operation::Kind::rotation) run_round(starts[1], step, poll);
      }
    }
    free_workspace();
  }

  /// Runs the tail, and hands over the rows.
  StageResult end(Columns& output) {
    const std::size_t words = stage_.words;
    const auto lanes = static_cast<Index>(
        std::min<std::size_t>(bound_, device_switches.batch_words.size / words + 1));
    const auto scratch = queue_.allocate<Word>(lanes * words);
    std::vector<Word> stripes(words * Ending::kSupportStripes);
    const auto support = queue_.zeros<Word>(stripes.size());
    queue_.for_each(
        Ending{stage_, now_.rows, end_of(rounds_), lanes, scratch.get(), support.get(), books_},
        lanes);
    queue_.read(stripes.data(), support.get(), stripes.size());
    const auto totals = std::make_unique<Totals>();
    queue_.read(totals.get(), totals_.get());

    const auto total = [](const auto& parts) { return std::reduce(parts.begin(), parts.end()); };
    StageResult result{total(totals->terms), std::vector<Word>(words)};
    for (std::size_t at = 0; at < stripes.size(); ++at)
      result.support[at / Ending::kSupportStripes] |= stripes[at];
    result.dropped.sums[0] = total(totals->dropped);
    result.dropped.squares[0] = total(totals->dropped_squares);
    counts.terms += terms_before;
    counts.lookups += total(totals->lookups);
    counts.bytes += total(totals->bytes);
    now_.count = totals->ends[rounds_ % 2];
    output = std::move(now_);
    return result;
  }

  Index terms_before = 0;

 private:
  Index* end_of(std::size_t round) const { return totals_.get()->ends.data() + round % 2; }
  Table table() const { return {now_.rows, slots_.get()}; }

  /// Entry n of the result is the first row that has n rounds or more.
  std::vector<Index> start(const Columns& input, double growth) {
    auto keys = queue_.allocate<Index>(input.count);
    const auto order = queue_.allocate<Index>(input.count);
    queue_.for_each(Sorting{stage_, input.rows, keys.get(), order.get(), books_}, input.count);
    queue_.sort(keys.get(), order.get(), input.count);
    const Index most_rounds = stage_.is_layer ? plan_.branching : 1;
    std::vector<Index> starts =
        queue_.count_under(LeastKey(), most_rounds + 2, keys.get(), input.count);
    keys.reset();
    terms_before = starts.back();
    const auto expected = static_cast<std::size_t>(growth * terms_before);
    move(input.rows, order.get(), terms_before, expected + device_switches.spare_rows.size, true);
    make_workspace();
    return starts;
  }

  void move(Rows from, const Index* order, Index count, std::size_t room, bool begins_stage) {
    now_ = Columns(queue_, stage_.words, room);
    slots_ = queue_.zeros<Word>(table().size());
    queue_.for_each(Moving{stage_, from, order, table(), begins_stage, books_}, count);
    queue_.write(end_of(rounds_), &count, 1);
    known_ = bound_ = count;
  }

  void make_workspace() {
    partners_ = queue_.zeros<Index>(now_.rows.room);
    places_ = queue_.allocate<Index>(now_.rows.room + 1);
  }
  void free_workspace() {
    slots_.reset();
    partners_.reset();
    places_.reset();
  }

  void run_round(Index first, StepIndex step, const std::function<void()>& poll) {
    poll();
    while (bound_ > first) {
      const Index count = bound_ - first;
      const Round round{stage_,        table(),         partners_.get(),
                        places_.get(), end_of(rounds_), end_of(rounds_ + 1),
                        first,         count,           step,
                        books_};
      queue_.for_each(FindPartner{round}, count);
      queue_.scan(CountChildren{round}, count + 1, places_.get());
      Index next_bound = bound_ + count;
      if (next_bound > now_.rows.room ||
          device_switches.idle_rows.reached_by(next_bound - known_)) {
        queue_.read(&next_bound, places_.get() + count);
        known_ = next_bound;
      }
      if (next_bound > now_.rows.room) {
        tidy(round, next_bound);
        continue;
      }
      queue_.for_each(Branch{round}, count);
      bound_ = next_bound;
      ++rounds_;
      ++counts.rounds;
      return;
    }
  }

  /// Leaves out the dead rows, and makes room for half as many again as the round will leave.
  void tidy(const Round& round, Index next_end) {
    Index end = 0;
    queue_.read(&end, round.end);
    free_workspace();
    {
      const auto order = queue_.allocate<Index>(end);
      const Index kept = queue_.select(Stays{round}, end, order.get());
      const std::size_t needed = std::size_t{kept} + (next_end - end);
      const Columns before = std::move(now_);
      move(before.rows, order.get(), kept,
           std::max<std::size_t>(needed + needed / 2, before.rows.room - 1), false);
    }
    make_workspace();
    ++counts.tidyings;
  }

  Queue& queue_;
  const Stage& plan_;
  Queue::Array<Word> tables_;
  StageView stage_;
  Queue::Array<Totals> totals_;
  Account::Books books_;

  Columns now_;
  Queue::Array<Word> slots_;
  Queue::Array<Index> partners_;
  Queue::Array<Index> places_;
  std::size_t rounds_ = 0;
  /// Only the device knows the number of rows. A round at most doubles its own, so the host keeps a
  /// bound, and the last number that it has waited for.
  Index bound_ = 0;
  Index known_ = 0;
};

}  // namespace paulium::engine::device
