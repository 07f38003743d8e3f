// The passes before and after the rounds. Thrust calls each for a range of indices, in any order.
#pragma once

#include "device/thrust/term.hpp"

namespace paulium::engine::device {

/// A string that may have fewer words than the stage.
struct Padded {
  PAULIUM_PORTABLE Word operator[](std::size_t w) const { return w < words ? string[w] : 0; }
  String string;
  std::size_t words;
};

/// The least sort key of a row with this many rounds.
struct LeastKey {
  static constexpr unsigned kHashBits = 18;
  PAULIUM_PORTABLE Index operator()(Index rounds) const { return rounds << kHashBits; }
};

/// Sorts rows by the number of their rounds, with the dead ones last. Within that, a hash of what
/// the stage conserves keeps partners near each other, and gives neighbouring threads the same
/// steps.
struct Sorting {
  PAULIUM_PORTABLE void operator()(Index row) const {
    Account account(books, stage.rule, row);
    account.bytes += rows.row_bytes() + 2 * sizeof(Index);
    order[row] = row;
    keys[row] = rows.value(row) != 0 ? key_of({rows.string(row), rows.words}, account) : ~Index{0};
  }

  StageView stage;
  Rows rows;
  Index* keys;
  Index* order;
  Account::Books books;

 private:
  PAULIUM_PORTABLE Index key_of(Padded string, Account& account) const {
    Word hash = 1;
    for (std::size_t w = 0; w < stage.words; ++w) hash = mix(hash, string[w] & stage.conserved[w]);
    const Term term(stage, string, 0, account.cut);
    Index rounds = 0;
    for (unsigned part = 0; 64 * part < stage.steps; ++part) {
      const Word bits = term.rotations_in(part);
      // Outside a layer, it only matters whether a term has any.
      rounds = stage.is_layer ? rounds + count_bits(bits) : rounds | Index{bits != 0};
      if (stage.is_layer) hash = mix(hash, bits);
    }
    return LeastKey()(rounds) | static_cast<Index>(hash >> (64 - LeastKey::kHashBits));
  }
};

/// Copies the listed rows to new columns, and enters those that have rounds to come in their table.
struct Moving {
  PAULIUM_PORTABLE void operator()(Index row) const {
    Account account(books, stage.rule, row);
    account.bytes += sizeof(Index) + from.row_bytes() + to.rows.row_bytes() + sizeof(StepIndex);
    const Padded source{from.string(order[row]), from.words};
    const String string = to.rows.string(row);
    for (std::size_t w = 0; w < stage.words; ++w) string[w] = source[w];
    Term term(stage, string, from.value(order[row]), account.cut);
    const StepIndex due = to.rows.due[row] = begins_stage ? term.advance(0) : from.due[order[row]];
    to.rows.set_value(row, term.value);
    if (due < stage.steps) to.insert(row, account);
  }

  StageView stage;
  Rows from;
  const Index* order;
  Table to;
  bool begins_stage;
  Account::Books books;
};

/// Runs the tail, and takes the census. A lane has room for one string, and takes many rows.
struct Ending {
  static constexpr Index kSupportStripes = 256;

  PAULIUM_PORTABLE void operator()(Index lane) const {
    Account account(books, stage.rule, lane);
    for (std::size_t row = lane; row < *end; row += lanes) {
      account.bytes += sizeof(double);
      const String string = rows.string(row);
      Term term(stage, string, rows.value(row), account.cut);
      if (term.value == 0) continue;
      term.run_tail({scratch + lane, lanes});
      if (!stage.tail.empty()) rows.set_value(row, term.value);
      account.bytes += rows.string_bytes() + (stage.tail.empty() ? 0 : rows.row_bytes());
      if (term.value == 0) continue;
      ++account.terms;
      for (std::size_t w = 0; w < stage.words; ++w) {
        const auto seen = atomic(support[w * kSupportStripes + lane % kSupportStripes]);
        if ((string[w] & ~seen.load(kRelaxed)) != 0) seen.fetch_or(string[w], kRelaxed);
      }
    }
  }

  StageView stage;
  Rows rows;
  const Index* end;
  Index lanes;
  Word* scratch;
  Word* support;
  Account::Books books;
};

/// Adds up the terms' values in a product state, exactly.
struct Measuring {
  static constexpr Index kStripes = 256;

  PAULIUM_PORTABLE void operator()(Index row) const {
    const String string = rows.string(row);
    if (rows.value(row) == 0 || Strings<0>(rows.words).is_misaligned(string, state.axes.data()))
      return;
    double value = 1;
    for (const StateView::Site& site : state.sites) {
      const Letter letter = letter_in(string[site.slot / kQubitsPerWord], site.slot);
      value *= site.values[static_cast<unsigned>(letter)];
    }
    if (value == 0) return;
    ExactSum::split(value * rows.value(row), [&](std::size_t k, std::int64_t amount) {
      atomic(sums[row % kStripes][k]).fetch_add(amount, kRelaxed);
    });
  }

  StateView state;
  Rows rows;
  ExactSum::Digits* sums;
};

}  // namespace paulium::engine::device
