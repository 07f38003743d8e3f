#include "methods/solvers/continuous/subspace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/strings/strings.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// A string this many links away would take the series' last order to reach.
constexpr int kMostLevels = 30;
constexpr std::size_t kRowsPerTask = 256;

/// Collective. Part r goes to rank r. `received` gets how many bytes came from each.
CountedVector<Word> send_parts(const Comm& comm, std::vector<CountedVector<Word>> parts,
                               std::vector<std::size_t>& received) {
  std::vector<std::size_t> sent;
  CountedVector<Word> outgoing;
  for (CountedVector<Word>& part : parts) {
    sent.push_back(part.size() * sizeof(Word));
    outgoing.insert(outgoing.end(), part.begin(), part.end());
    part = CountedVector<Word>();
  }
  received.resize(sent.size());
  transport::all_to_all(comm, transport::bytes_of(sent), transport::writable_bytes_of(received));
  CountedVector<Word> incoming(std::reduce(received.begin(), received.end()) / sizeof(Word));
  transport::all_to_all(comm, transport::bytes_of(outgoing), sent,
                        transport::writable_bytes_of(incoming), received);
  return incoming;
}

bool stays_real(const PauliSum& op, const Links& links) {
  return op.is_real() && (links.orbits() == nullptr || links.orbits()->has_real_phases());
}

}  // namespace

std::size_t Subspace::owner_of(const Word* string) const {
  return (Strings<0>(shape().words).hash(string) >> 40) * run_.comm().size() >> 24;
}

/// Adds each row's string on its own rank, and calls `visit(number, value)` there.
template <class Visit>
void Subspace::add_at_owners(std::span<const Word> rows, Visit visit) {
  const std::size_t stride = shape().stride();
  CountedVector<Word> incoming;
  if (run_.comm().size() > 1) {
    std::vector<CountedVector<Word>> parts(run_.comm().size());
    for (auto row = rows.begin(); row != rows.end(); row += static_cast<std::ptrdiff_t>(stride))
      std::copy_n(row, stride, std::back_inserter(parts[owner_of(&*row)]));
    rows = incoming = send_parts(run_.comm(), std::move(parts), bytes_received_);
  }
  const std::size_t count = rows.size() / stride;
  std::uint32_t* const numbers = scratch_[0].numbers.reserve(count);
  strings_.add(rows.data(), count, stride, numbers);
  sizes_.resize(own_end_ = strings_.end());
  for (std::size_t k = 0; k < count; ++k)
    visit(numbers[k], coefficient(&rows[k * stride], shape()));
}

Subspace::Subspace(Run& run, const Links& links, const PauliSum& op, std::size_t expected)
    : run_(run),
      links_(links),
      strings_(links.layout().words(), std::max(expected, op.size()) / run.comm().size()),
      coefficients_(stays_real(op, links) ? 1 : 2, Column(1)),
      size_(op.size()),
      scratch_(run.threads()) {
  const Terms& terms = *op.data().terms;
  const Relayout relayout(op.data().layout, links.layout());
  CountedVector<Word> rows(terms.size() * shape().stride());
  Word* to = rows.data();
  for_each_row(terms, [&](const Word* row) {
    relayout(row, to);
    set_coefficient(to, shape(), coefficient(row, terms.shape));
    to += shape().stride();
  });
  add_at_owners(rows, [&](std::size_t number, Complex value) {
    sizes_[number] = coefficients_.size() > 1 ? std::abs(value) : std::abs(value.real());
    coefficients_[0].push_back(value.real());
    if (coefficients_.size() > 1) coefficients_[1].push_back(value.imag());
  });
}

/// Calls `visit(worker, first)` for runs of strings, with their neighbours in the worker's scratch.
/// A `floor` above 0 is that of a `Links::Filter`.
template <class Visit>
void Subspace::list_neighbours(std::size_t first, std::size_t end, double floor, double share,
                               Visit visit) {
  run_.parallel((end - first + kRowsPerTask - 1) / kRowsPerTask,
                [&](std::size_t worker, std::size_t task) {
                  const std::size_t from = first + task * kRowsPerTask;
                  const Links::Filter filter{&sizes_[from], floor, share};
                  links_.list(strings_.between(from, std::min(end, from + kRowsPerTask)),
                              scratch_[worker].neighbours, floor > 0 ? &filter : nullptr);
                  visit(worker, from);
                });
}

double Subspace::fastest_link(std::size_t first, std::size_t end, double floor, double share) {
  std::vector<double> rates(run_.threads());
  list_neighbours(first, end, floor, share, [&](std::size_t worker, std::size_t /*from*/) {
    const Neighbours& found = scratch_[worker].neighbours;
    double rate = rates[worker];
    for (const Neighbours::Entry entry : std::span(found.entries.data(), found.count)) {
      if (!links_.is_diagonal(entry.link)) rate = std::max(rate, links_.all()[entry.link].rate);
    }
    rates[worker] = rate;
  });
  return transport::reduced(run_.comm(), std::ranges::max(rates), Reduction::max);
}

/// The strings from `first` to `end` give their sizes times a rate times `share`.
Subspace::Verdict Subspace::add_level(std::size_t first, std::size_t end, double share,
                                      const Admission& admission) {
  const std::size_t words = shape().words;
  const auto propose = [&](std::size_t worker, std::size_t from) {
    auto& [found, buffer, rows, met_rule] = scratch_[worker];
    std::uint32_t* const numbers = buffer.reserve(found.count);
    strings_.find(found.strings.data(), found.count, numbers);
    std::size_t filled = rows.size();
    rows.resize(filled + found.count * shape().stride());
    for (std::size_t k = 0; k < found.count; ++k) {
      const Neighbours::Entry entry = found.entries.data()[k];
      const Word* const string = found.strings.data() + k * words;
      const double size = sizes_[from + entry.row] * (links_.all()[entry.link].rate * share);
      bool is_new = numbers[k] - 1 >= end - 1;
      if (admission.rule != nullptr && is_new &&
          admission.rule->rejects(string, words, size * admission.for_rule)) {
        is_new = false;
        met_rule = true;
      }
      for (std::size_t w = 0; w < words; ++w) rows[filled + w] = string[w];
      rows[filled + words] = as_word(size);
      filled += static_cast<std::size_t>(is_new) * shape().stride();
    }
    rows.resize(filled);
  };
  // Sizes are added as whole numbers of a unit, so that their order does not matter.
  const double unit = admission.floor / 16;
  const std::size_t per_round =
      std::min(speed_switches.proposed_strings.size, admission.most_strings) / links_.all().size() +
      1;
  for (bool more = true; more;) {
    const std::size_t last = std::min(end, first + per_round);
    if (last < end) speed_switches.proposed_strings.note();
    list_neighbours(std::exchange(first, last), last, admission.floor, share, propose);
    if (links_.is_too_narrow()) return Verdict::too_wide;
    CountedVector<Word>& rows = scratch_[0].rows;
    for (Scratch& other : std::span(scratch_).subspan(1)) {
      rows.insert(rows.end(), other.rows.begin(), other.rows.end());
      other.rows.clear();
    }
    add_at_owners(rows, [&](std::size_t number, Complex size) {
      constexpr double kWhole = 0x1p52;
      if (number >= end) sizes_[number] += (size.real() / unit + kWhole) - kWhole;
    });
    rows.clear();
    std::array<std::size_t, 2> counts{own_end_ - 1, end - first};
    transport::all_reduce(run_.comm(), counts, Reduction::sum);
    if ((size_ = counts[0]) > admission.most_strings) return Verdict::too_many;
    more = counts[1] > 0;
  }
  std::array<std::size_t, 2> flags{0, std::ranges::any_of(scratch_, &Scratch::met_rule) ? 1U : 0U};
  for (std::size_t number = end; number < own_end_; ++number) {
    sizes_[number] *= unit;
    flags[0] |= static_cast<std::size_t>(links_.lies_outside(strings_[number]));
  }
  transport::all_reduce(run_.comm(), flags, Reduction::max);
  met_rule_ = flags[1] != 0;
  return flags[0] != 0 ? Verdict::too_wide : Verdict::complete;
}

Subspace::Verdict Subspace::grow(const Admission& admission, double& fastest) {
  std::size_t first = 1;
  std::size_t had = 0;
  for (int level = 1; level <= kMostLevels && size_ > had && !links_.all().empty(); ++level) {
    const double share = admission.length / level;
    const std::size_t end = own_end_;
    if (links_.all()[0].rate > fastest)
      fastest = std::max(fastest, fastest_link(first, end, admission.floor, share));
    if (fastest > admission.most_rate) return Verdict::too_fast;
    had = size_;
    const Verdict verdict = add_level(std::exchange(first, end), end, share, admission);
    if (verdict != Verdict::complete) return verdict;
  }
  if (run_.comm().size() > 1) fetch_neighbours();
  sizes_ = Column();
  scratch_.clear();
  return Verdict::complete;
}

/// Links go both ways, so each rank can tell who needs its strings.
void Subspace::fetch_neighbours() {
  const std::size_t ranks = run_.comm().size();
  const std::size_t words = shape().words;
  PerWorker<std::vector<CountedVector<std::uint32_t>>> lists(
      run_, std::vector<CountedVector<std::uint32_t>>(ranks));
  list_neighbours(1, own_end_, 0, 0, [&](std::size_t worker, std::size_t from) {
    const Neighbours& found = scratch_[worker].neighbours;
    for (std::size_t k = 0; k < found.count; ++k) {
      CountedVector<std::uint32_t>& list =
          lists[worker][owner_of(found.strings.data() + k * words)];
      const auto number = static_cast<std::uint32_t>(from + found.entries.data()[k].row);
      if (list.empty() || list.back() != number) list.push_back(number);
    }
  });
  std::vector<CountedVector<Word>> parts(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    lists.for_each([&](const auto& by_rank) {
      if (rank == static_cast<std::size_t>(run_.comm().rank())) return;
      for (const std::uint32_t number : by_rank[rank]) {
        sent_.push_back(number);
        std::copy_n(strings_[number], words, std::back_inserter(parts[rank]));
      }
    });
    bytes_sent_.push_back(parts[rank].size() / words * sizeof(double));
  }
  const CountedVector<Word> theirs = send_parts(run_.comm(), std::move(parts), bytes_received_);
  for (std::size_t& bytes : bytes_received_) bytes /= words;
  strings_.add(theirs.data(), theirs.size() / words, words,
               scratch_[0].numbers.reserve(theirs.size() / words));
}

void Subspace::exchange(Column& column) const {
  if (run_.comm().size() == 1) return;
  Column outgoing(sent_.size());
  std::ranges::transform(sent_, outgoing.begin(),
                         [&](std::uint32_t number) { return column[number]; });
  transport::all_to_all(run_.comm(), transport::bytes_of(outgoing), bytes_sent_,
                        std::as_writable_bytes(std::span(column).subspan(own_end_)),
                        bytes_received_);
}

PauliString Subspace::support() const {
  std::vector<Word> bits(shape().words);
  for (std::size_t number = 1; number < own_end_; ++number) {
    for (std::size_t w = 0; w < bits.size(); ++w) bits[w] |= strings_[number][w];
  }
  transport::all_reduce(run_.comm(), bits, Reduction::bit_or);
  return links_.layout().unpack(bits.data());
}

std::vector<Column> Subspace::take_coefficients() {
  for (Column& column : coefficients_) column.resize(strings_.end());
  return std::move(coefficients_);
}

RawSum Subspace::rows_of(std::span<const Column> columns) const {
  constexpr std::size_t kRowsPerPart = 1 << 14;
  const RowShape shape{links_.layout().words(), real_or_complex(columns.size() == 1)};
  std::vector<Terms> parts(own_end_ / kRowsPerPart + 1);
  run_.parallel(parts.size(), [&](std::size_t /*worker*/, std::size_t part) {
    Terms terms{shape};
    for (std::size_t k = part * kRowsPerPart; k < std::min(own_end_, (part + 1) * kRowsPerPart);
         ++k) {
      if (columns.front()[k] == 0 && columns.back()[k] == 0) continue;
      Word* const row = terms.add_row();
      for (std::size_t w = 0; w < shape.words; ++w) row[w] = strings_[k][w];
      set_coefficient(row, shape, {columns.front()[k], columns.back()[k]});
    }
    parts[part] = std::move(terms);
  });
  RawSum all{links_.layout(), {shape}};
  for (Terms& part : parts) append(all.terms.blocks, std::move(part.blocks));
  return all;
}

}  // namespace paulium::engine
