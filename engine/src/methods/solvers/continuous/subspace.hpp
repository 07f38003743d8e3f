#pragma once

#include "methods/solvers/continuous/links.hpp"
#include "methods/solvers/continuous/string_set.hpp"
#include "rules/rule.hpp"

namespace paulium::engine {

/// A real number for each string of a subspace, by its number. Entry 0 is zero.
using Column = CountedVector<double>;

/// The strings among which one step of continuous time is taken. Each belongs to the rank that its
/// hash picks. All its methods that are not const are collective.
class Subspace {
 public:
  struct Admission {
    /// Of the step.
    double length;
    /// A string comes in if another gives it at least this much, to leading order.
    double floor;
    /// And if the rule's tests would keep it at that size times `for_rule`. It may be null.
    const Rule* rule;
    double for_rule;
    /// Limits on the strings of all ranks, and on the rate of a link that brings one in.
    std::size_t most_strings;
    double most_rate;
  };
  enum class Verdict : std::uint8_t { complete, too_many, too_fast, too_wide };

  /// Starts from the strings of a sum, which the links must cover. It refers to the links.
  Subspace(Run& run, const Links& links, const PauliSum& op, std::size_t expected);

  /// Adds the neighbours that the step needs, then theirs, and so on. Only a complete subspace is
  /// of further use. `fastest` rises to the rates that it meets.
  Verdict grow(const Admission& admission, double& fastest);
  /// After `too_wide`: the qubits that the links must cover.
  PauliString support() const;
  /// Whether the rule has kept a string out, on any rank.
  bool met_rule() const { return met_rule_; }

  /// This rank's own strings have the numbers under this. Those after it are other ranks' strings
  /// that are linked to them.
  std::size_t own_end() const { return own_end_; }
  std::size_t size_on_all_ranks() const { return size_; }
  const StringSet& strings() const { return strings_; }

  /// The sum's real parts, and its imaginary parts if it has any.
  std::vector<Column> take_coefficients();
  /// Fills the entries of other ranks' strings.
  void exchange(Column& column) const;
  /// The rows that are not zero.
  RawSum rows_of(std::span<const Column> columns) const;

 private:
  /// A string and a complex number.
  RowShape shape() const { return {links_.layout().words(), Numbers::complex}; }
  std::size_t owner_of(const Word* string) const;
  template <class Visit>
  void add_at_owners(std::span<const Word> rows, Visit visit);
  template <class Visit>
  void list_neighbours(std::size_t first, std::size_t end, double floor, double share, Visit visit);
  double fastest_link(std::size_t first, std::size_t end, double floor, double share);
  Verdict add_level(std::size_t first, std::size_t end, double share, const Admission& admission);
  void fetch_neighbours();

  Run& run_;
  const Links& links_;
  StringSet strings_;
  std::vector<Column> coefficients_;
  /// What each string is expected to reach within the step.
  Column sizes_;
  std::size_t own_end_ = 1;
  std::size_t size_ = 0;
  bool met_rule_ = false;

  struct alignas(64) Scratch {
    Neighbours neighbours;
    Buffer<std::uint32_t> numbers;
    CountedVector<Word> rows;
    bool met_rule = false;
  };
  std::vector<Scratch> scratch_;

  /// The numbers whose values `exchange` sends, and its bytes to and from each rank.
  CountedVector<std::uint32_t> sent_;
  std::vector<std::size_t> bytes_sent_;
  std::vector<std::size_t> bytes_received_;
};

}  // namespace paulium::engine
