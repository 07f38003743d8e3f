// The three passes of a round. Thrust calls each for a range of indices, in any order.
#pragma once

#include "device/thrust/term.hpp"

namespace paulium::engine::device {

/// One round, for the rows from `first` on. In a layer, each takes the next rotation that acts on
/// it, as its partner then does. In another stage, those that are due take one given step.
///
/// Only `Branch` changes a row, so a round that finds too little room can begin again. The host
/// may give more indices than there are rows.
struct Round {
  /// In `partners`: none, or a partner's number plus 1, or one that does the work for both.
  static constexpr Index kAlone = 0;
  static constexpr Index kSought = ~Index{0};

  StageView stage;
  Table table;
  Index* partners;
  const Index* places;
  const Index* end;
  Index* next_end;
  Index first;
  Index count;
  /// Unused in a layer.
  StepIndex step;
  Account::Books books;

 protected:
  PAULIUM_PORTABLE const Rows& rows() const { return table.rows; }
  PAULIUM_PORTABLE bool is_due(Index row) const {
    return stage.is_layer ? rows().due[row] < stage.steps : rows().due[row] == step;
  }
  PAULIUM_PORTABLE const Word* generator(Index row) const {
    return &stage.generators[rows().due[row] * stage.words];
  }
  PAULIUM_PORTABLE Product partner_of(Index row) const {
    return {rows().string(row), generator(row)};
  }

  /// Before its sign and the rule.
  PAULIUM_PORTABLE Term<Product> child_of(Index row, Cut<Numbers::real>& cut) const {
    const StageView::Turn angle = stage.turns[rows().due[row]];
    const double mine = rows().value(row);
    Term child(stage, partner_of(row), 0, cut);
    RealArithmetic::branch(&mine, angle.cos, angle.sin, 0, &child.value);
    return child;
  }
};

/// Of two partners, the one that has the step's pivot seeks the other.
struct FindPartner : Round {
  PAULIUM_PORTABLE void operator()(Index k) const {
    const Index row = first + k;
    if (row >= *end) return;
    Account account(books, stage.rule, row);
    account.bytes += sizeof(StepIndex);
    if (!is_due(row)) return;
    const Product partner = partner_of(row);
    const std::uint32_t pivot = stage.turns[rows().due[row]].pivot;
    account.bytes += sizeof(Word);
    if ((partner.string[pivot / 64] >> pivot % 64 & 1) == 0) return;
    account.bytes += rows().string_bytes() - sizeof(Word);
    const Index found = table.find(partner, account);
    if (found == Table::kAbsent) return;
    partners[row] = found + 1;
    partners[found] = kSought;
  }
};

/// Up to k, these add up to the number of the child of row k. So they take one index more.
struct CountChildren : Round {
  PAULIUM_PORTABLE Index operator()(Index k) const {
    if (k == 0) return *end;
    const Index row = first + k - 1;
    if (row >= *end || !is_due(row) || partners[row] != kAlone) return 0;
    Cut<Numbers::real> uncounted(stage.rule);
    return child_of(row, uncounted).apply_rule();
  }
};

struct Branch : Round {
  PAULIUM_PORTABLE void operator()(Index k) const {
    if (k == 0) *next_end = places[count];
    const Index row = first + k;
    if (row >= *end) return;
    Account account(books, stage.rule, row);
    // This counts for `CountChildren` too, which a scan may call twice.
    account.bytes += 2 * (sizeof(Index) + sizeof(StepIndex));
    const Index partner = partners[row];
    if (partner != kAlone) partners[row] = kAlone;
    // Another thread may be changing a row that was sought.
    if (partner == kSought || !is_due(row)) return;

    const StepIndex due = rows().due[row];
    const unsigned negate = Strings<0>(stage.words).turn_sign(generator(row), rows().string(row));
    const double mine = rows().value(row);
    double other = 0;
    if (partner == kAlone) {
      add_child(row, places[k], negate, account);
    } else {
      other = rows().value(partner - 1);
      turn(partner - 1, due, other, signed_value(mine, ~negate), account);
    }
    turn(row, due, mine, signed_value(other, negate), account);
  }

 private:
  PAULIUM_PORTABLE void add_child(Index parent, Index row, unsigned negate,
                                  Account& account) const {
    account.bytes += sizeof(double);
    Term child = child_of(parent, account.cut);
    if (!child.apply_rule()) return;
    const Product string = partner_of(parent);
    for (std::size_t w = 0; w < stage.words; ++w) rows().string(row)[w] = string[w];
    const StepIndex due = rows().due[row] = child.advance(rows().due[parent] + 1);
    rows().set_value(row, signed_value(child.value, negate));
    account.bytes += sizeof(Index) + rows().row_bytes() + sizeof(StepIndex);
    if (due < stage.steps) table.insert(row, account);
  }

  PAULIUM_PORTABLE void turn(Index row, StepIndex due, double mine, double other,
                             Account& account) const {
    const StageView::Turn angle = stage.turns[due];
    Term term(stage, rows().string(row), 0, account.cut);
    RealArithmetic::turn(&mine, &other, angle.cos, angle.sin, 0, &term.value);
    rows().due[row] = term.apply_rule() ? term.advance(due + 1) : stage.steps;
    rows().set_value(row, term.value);
    account.bytes += rows().row_bytes() + sizeof(double) + sizeof(StepIndex);
  }
};

/// For a tidying.
struct Stays : Round {
  PAULIUM_PORTABLE bool operator()(Index row) const {
    return row < first || (row < *end && rows().value(row) != 0);
  }
};

}  // namespace paulium::engine::device
