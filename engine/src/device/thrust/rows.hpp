// What kernels see of the device's memory: rows in columns, their table, and striped totals.
#pragma once

#include <array>
#include <cuda/atomic>

#include "device/thrust/queue.hpp"
#include "rules/rule.hpp"

namespace paulium::engine::device {

template <class T>
PAULIUM_PORTABLE auto atomic(T& number) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(number);
}
/// One launch sees all that those before it wrote, so no other order is needed.
inline constexpr auto kRelaxed = cuda::std::memory_order_relaxed;

/// One row's words, a column apart. So neighbouring threads touch neighbouring words.
struct String {
  PAULIUM_PORTABLE Word& operator[](std::size_t w) const { return first[w * stride]; }
  Word* first;
  std::size_t stride;
};

/// A string times a generator, without the phase.
struct Product {
  PAULIUM_PORTABLE Word operator[](std::size_t w) const { return string[w] ^ generator[w]; }
  String string;
  const Word* generator;
};

struct Rows {
  PAULIUM_PORTABLE String string(Index row) const { return {columns + row, room}; }
  PAULIUM_PORTABLE double value(Index row) const { return as_double(string(row)[words]); }
  PAULIUM_PORTABLE void set_value(Index row, double value) const {
    string(row)[words] = as_word(value);
  }
  PAULIUM_PORTABLE std::size_t string_bytes() const { return words * sizeof(Word); }
  PAULIUM_PORTABLE std::size_t row_bytes() const { return string_bytes() + sizeof(double); }

  Word* columns = nullptr;
  /// For each row, the rotation that it takes next. Past the steps for one that is done or dead.
  StepIndex* due = nullptr;
  Index room = 0;
  std::uint32_t words = 1;
};

/// Each total has many stripes, and neighbouring rows add to neighbouring stripes. So no counter
/// holds up the threads.
struct Totals {
  static constexpr Index kStripes = 1024;
  template <class T>
  using Stripes = std::array<T, kStripes>;

  Stripes<double> dropped;
  Stripes<double> dropped_squares;
  Stripes<Word> terms;
  Stripes<Word> lookups;
  Stripes<Word> bytes;
  /// The number of rows. A round reads one of these, and writes the other.
  std::array<Index, 2> ends;
};

/// One thread's counts, which it adds to the totals as it ends.
class Account {
 public:
  struct Books {
    Totals* totals;
    /// See `Counts::in_kernels`.
    bool counts_work;
  };

  PAULIUM_PORTABLE Account(Books books, const Rule& rule, Index row)
      : cut(rule), books_(books), stripe_(row % Totals::kStripes) {}
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  PAULIUM_PORTABLE ~Account() {
    Totals& totals = *books_.totals;
    add(totals.dropped, cut.counted());
    add(totals.dropped_squares, cut.counted_squares());
    add(totals.terms, terms);
    if (!books_.counts_work) return;
    add(totals.lookups, lookups);
    add(totals.bytes, bytes);
  }

  Cut<Numbers::real> cut;
  Word terms = 0;
  Word lookups = 0;
  Word bytes = 0;

 private:
  template <class T>
  PAULIUM_PORTABLE void add(Totals::Stripes<T>& total, T amount) const {
    if (amount != 0) atomic(total[stripe_]).fetch_add(amount, kRelaxed);
  }

  Books books_;
  Index stripe_;
};

/// Finds a living row by its string. A slot holds 32 bits of the hash and the row's number plus 1.
/// A row that dies stays dead and keeps its slot, and a later term with its string gets a new row.
/// So insertions compare nothing. No launch both inserts and finds.
struct Table {
  static constexpr Index kAbsent = ~Index{0};
  static constexpr std::size_t kSlotsPerRow = 2;

  PAULIUM_PORTABLE void insert(Index row, Account& account) const {
    const Word hash = hash_of(rows.string(row));
    for (std::size_t at = home(hash);; at = next(at)) {
      account.bytes += sizeof(Word);
      Word empty = 0;
      if (atomic(slots[at]).compare_exchange_strong(empty, hash << 32 | (row + 1), kRelaxed))
        return;
    }
  }

  PAULIUM_PORTABLE Index find(Product string, Account& account) const {
    const Word hash = hash_of(string);
    ++account.lookups;
    for (std::size_t at = home(hash);; at = next(at)) {
      account.bytes += sizeof(Word);
      const Word slot = slots[at];
      if (slot == 0) return kAbsent;
      if (slot >> 32 != (hash & kLowHalf)) continue;
      account.bytes += rows.row_bytes();
      const Index row = static_cast<Index>(slot) - 1;
      Word difference = 0;
      for (std::size_t w = 0; w < rows.words; ++w) difference |= string[w] ^ rows.string(row)[w];
      if (difference == 0 && rows.value(row) != 0) return row;
    }
  }

  template <class Words>
  PAULIUM_PORTABLE Word hash_of(Words string) const {
    Word hash = 1;
    for (std::size_t w = 0; w < rows.words; ++w) hash = mix(hash, string[w]);
    return hash;
  }
  PAULIUM_PORTABLE std::size_t size() const { return kSlotsPerRow * rows.room; }
  PAULIUM_PORTABLE std::size_t home(Word hash) const { return (hash >> 32) * size() >> 32; }
  PAULIUM_PORTABLE std::size_t next(std::size_t at) const { return at + 1 == size() ? 0 : at + 1; }

  Rows rows;
  Word* slots;
};

}  // namespace paulium::engine::device
