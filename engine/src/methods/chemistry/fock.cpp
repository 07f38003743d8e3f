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
  // In hartree. What symmetry forbids is as large as the SCF is loose.
  constexpr double kForbidden = 1e-3;
  for (auto& [at, other] : others) {
    if (other.magnitude() < kForbidden) continue;
    uncancelled_ = std::hypot(uncancelled_, other.magnitude());
    size_ += 1 + other.fields.size();
    off_diagonal_.push_back(std::move(other));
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

double Fock::repulsion(std::size_t p) const {
  double own = 0;
  for (const Field& field : fields_on(p)) own += field.orbital == p ? field.coulomb : 0;
  return own;
}

std::vector<std::vector<std::size_t>> Fock::shells() const {
  constexpr double kAlike = 1e-4;
  std::vector<double> own(diagonal_.size());
  std::vector<std::vector<std::size_t>> found;
  for (std::size_t p = 0; p < own.size(); ++p) {
    own[p] = repulsion(p);
    const auto shell = std::find_if(found.begin(), found.end(), [&](const auto& others) {
      return std::abs(diagonal_[p].core - diagonal_[others[0]].core) < kAlike &&
             std::abs(own[p] - own[others[0]]) < kAlike;
    });
    (shell == found.end() ? found.emplace_back() : *shell).push_back(p);
  }
  std::erase_if(found, [](const auto& shell) { return shell.size() < 2; });
  return found;
}

Fock::Residual Fock::residual(const Filling& filling, Entries entries) const {
  Residual found;
  for (const Entry& entry : off_diagonal_) {
    const bool alike = filling[entry.p] == filling[entry.q];
    if (alike && entries == Entries::gradient) continue;
    const BySpin from = occupation(filling[entry.p]);
    const BySpin to = occupation(filling[entry.q]);
    const BySpin value = entry.in(filling);
    const BySpin share = alike ? BySpin{1, 1} : BySpin{from[0] - to[0], from[1] - to[1]};
    found.norm = std::hypot(found.norm, (share[0] * value[0] + share[1] * value[1]) / uncancelled_);
    ++found.count;
  }
  return found;
}

}  // namespace paulium::engine
