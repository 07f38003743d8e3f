#include "methods/chemistry/fock.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace paulium::engine {

Fock::Fock(const Integrals& integrals) : diagonal_(integrals.orbitals) {
  std::map<std::pair<Qubit, Qubit>, Entry> others;
  const auto entry = [&](Qubit p, Qubit q) -> Entry& {
    return p == q ? diagonal_[p] : others.try_emplace({p, q}, Entry{p, q}).first->second;
  };
  for (const auto& [at, value] : integrals.one_body)
    entry(std::max(at[0], at[1]), std::min(at[0], at[1])).core = value;
  for (const auto& [at, value] : integrals.two_body) {
    const auto [p, q, r, s] = at;
    if (p != q && r != s && p != r && p != s && q != r && q != s) continue;
    std::array<std::array<Qubit, 4>, 8> copies{{{p, q, r, s},
                                                {q, p, r, s},
                                                {p, q, s, r},
                                                {q, p, s, r},
                                                {r, s, p, q},
                                                {s, r, p, q},
                                                {r, s, q, p},
                                                {s, r, q, p}}};
    std::sort(copies.begin(), copies.end());
    for (const auto& [a, b, c, d] :
         std::span(copies.begin(), std::unique(copies.begin(), copies.end()))) {
      if (c == d && a >= b) entry(a, b).fields.push_back({c, value, 0});
      if (b == c && a >= d) entry(a, d).fields.push_back({b, 0, value});
    }
  }
  for (auto& [at, other] : others) {
    const double magnitude = other.magnitude();
    largest_ = std::max(largest_, magnitude);
    size_ += 1 + other.fields.size();
    off_diagonal_.emplace_back(std::move(other), magnitude);
  }
}

BySpin Fock::Entry::in(const Filling& filling) const {
  BySpin value{core, core};
  for (const Field& field : fields) {
    const BySpin part = field.of(occupation(filling[field.orbital]));
    value = {value[0] + part[0], value[1] + part[1]};
  }
  return value;
}

double Fock::Entry::magnitude() const {
  double most = std::abs(core);
  for (const Field& field : fields)
    most = std::max({most, std::abs(field.coulomb), std::abs(field.exchange)});
  return most;
}

std::vector<BySpin> Fock::levels(const Filling& filling) const {
  std::vector<BySpin> found;
  found.reserve(diagonal_.size());
  for (const Entry& entry : diagonal_) found.push_back(entry.in(filling));
  return found;
}

std::optional<double> Fock::residual(const Filling& filling, Entries entries) const {
  // What symmetry forbids is often written as 1e-9 or so.
  constexpr double kRounding = 1e-6;
  double norm = 0;
  double uncancelled = 0;
  for (const auto& [entry, magnitude] : off_diagonal_) {
    const bool alike = filling[entry.p] == filling[entry.q];
    if (alike && entries == Entries::gradient) continue;
    const BySpin from = occupation(filling[entry.p]);
    const BySpin to = occupation(filling[entry.q]);
    const BySpin value = entry.in(filling);
    const BySpin share = alike ? BySpin{1, 1} : BySpin{from[0] - to[0], from[1] - to[1]};
    norm = std::hypot(norm, share[0] * value[0] + share[1] * value[1]);
    uncancelled = std::hypot(uncancelled, magnitude);
  }
  if (uncancelled <= kRounding * largest_) return std::nullopt;
  return norm / uncancelled;
}

}  // namespace paulium::engine
