#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>

#include "methods/chemistry/integrals.hpp"
#include "methods/chemistry/namelist.hpp"
#include "storage/file.hpp"

namespace paulium::chemistry {
namespace {

using namespace engine;

void refuse_unsupported(const Namelist& header) {
  const std::map<std::string, const char*> features{
      {"UHF", "unrestricted orbitals"},          {"IUHF", "unrestricted orbitals"},
      {"TUHF", "unrestricted orbitals"},         {"KSYM", "orbitals with a momentum"},
      {"TREL", "relativistic integrals"},        {"SYMLZ", "complex orbitals"},
      {"ST", "similarity-transformed integrals"}};
  for (const auto& [key, feature] : features) {
    if (!header.is_set(key)) continue;
    throw std::invalid_argument("the header sets " + key + ", but " + feature +
                                " are not supported");
  }
  // One point along each axis is the Γ point, where orbitals are real.
  for (const std::int64_t points : header.integers("NPROP")) {
    if (points <= 1) continue;
    throw std::invalid_argument(
        "the header sets NPROP, but orbitals with a momentum are not supported");
  }
}

/// Programs often write ISYM = 1 for any state, so only a higher one says something.
SpatialSymmetry symmetry_of(const Namelist& header, std::size_t orbitals) {
  const auto is_irrep = [](std::int64_t number) { return number >= 1 && number <= 8; };
  const auto state = header.integers("ISYM");
  const auto irreps = header.integers("ORBSYM");
  if (state.size() != 1 || state[0] == 1 || !is_irrep(state[0]) || irreps.size() != orbitals ||
      !std::all_of(irreps.begin(), irreps.end(), is_irrep))
    return {};
  SpatialSymmetry symmetry{.state = static_cast<unsigned>(state[0] - 1)};
  for (const std::int64_t irrep : irreps) symmetry.orbitals.push_back(irrep - 1);
  return symmetry;
}

std::int64_t required(const Namelist& header, const std::string& key, std::int64_t least,
                      std::size_t most) {
  const auto value = header.integer(key);
  if (!value) throw std::invalid_argument("the header has no " + key);
  if (*value < least || static_cast<std::size_t>(*value) > most) {
    throw std::invalid_argument("the header's " + key + " must be from " + std::to_string(least) +
                                " to " + std::to_string(most) + ", not " + std::to_string(*value));
  }
  return *value;
}

Electrons electrons_of(const Namelist& header, std::size_t orbitals) {
  const std::int64_t total = required(header, "NELEC", 0, 2 * orbitals);
  const std::int64_t excess = header.integer("MS2").value_or(total % 2);
  if (excess > total || excess < -total || (total + excess) % 2 != 0) {
    throw std::invalid_argument("the header's MS2 = " + std::to_string(excess) +
                                " is not possible with NELEC = " + std::to_string(total));
  }
  return {static_cast<std::size_t>(total + excess) / 2,
          static_cast<std::size_t>(total - excess) / 2};
}

[[noreturn]] void refuse_line(std::size_t line, const std::string& cause) {
  throw std::invalid_argument("line " + std::to_string(line) + ": " + cause);
}

/// A line of the file. Its orbitals count from 1, and are in the order that its copies share.
struct Entry {
  std::array<Qubit, 4> at{};
  double value = 0;
  std::size_t line = 0;
  /// Bit k is set if the file has the copy that `copy_of` numbers k.
  unsigned copies = 0;
};

/// Bit 0 of k turns the first pair round, bit 1 the second, and bit 2 exchanges the pairs.
std::array<Qubit, 4> copy_of(std::array<Qubit, 4> at, unsigned k) {
  if ((k & 1) != 0) std::swap(at[0], at[1]);
  if ((k & 2) != 0) std::swap(at[2], at[3]);
  return (k & 4) != 0 ? std::array{at[2], at[3], at[0], at[1]} : at;
}

Entry entry_of(std::span<const std::string_view> words, std::size_t line, std::size_t orbitals) {
  if (words[0].starts_with('(') ||
      (words.size() == 6 && fortran_real(words[1]) && !fortran_integer(words[1]))) {
    refuse_line(line, "complex integrals are not supported");
  }
  if (words.size() != 5) {
    refuse_line(line, "an integral needs a value and four orbitals, but this has " +
                          std::to_string(words.size()) + " field(s)");
  }
  const auto quoted = [&](std::size_t k) {
    return '"' + std::string(words[k].substr(0, 40)) + '"';
  };
  Entry entry{.value = fortran_real(words[0]).value_or(NAN), .line = line};
  if (!std::isfinite(entry.value)) refuse_line(line, quoted(0) + " is not a finite number");
  for (std::size_t k = 0; k < 4; ++k) {
    const std::int64_t orbital = fortran_integer(words[k + 1]).value_or(-1);
    if (orbital < 0 || static_cast<std::size_t>(orbital) > orbitals) {
      refuse_line(
          line, quoted(k + 1) + " is not an orbital from 0 to NORB = " + std::to_string(orbitals));
    }
    entry.at[k] = static_cast<Qubit>(orbital);
  }
  const auto [p, q, r, s] = entry.at;
  if ((p == 0 && q != 0) || (r + s != 0 && (q == 0 || r == 0 || s == 0)))
    refuse_line(line, "orbitals count from 1, so an integral has no 0 in that place");
  const auto written = entry.at;
  for (unsigned k = 0; k < 8; ++k) entry.at = std::max(entry.at, copy_of(written, k));
  for (unsigned k = 0; k < 8; ++k) entry.copies |= copy_of(entry.at, k) == written ? 1U << k : 0;
  return entry;
}

std::vector<Entry> read_entries(std::string_view text, std::size_t start, std::size_t orbitals) {
  constexpr std::string_view kBetween = " \t\r,";
  std::vector<Entry> entries;
  std::vector<std::string_view> words;
  std::size_t line = 1 + std::count(text.begin(), text.begin() + start, '\n');
  for (text.remove_prefix(start); !text.empty(); ++line) {
    InterruptHook::poll();
    std::string_view rest = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(rest.size() + 1, text.size()));
    rest = rest.substr(0, rest.find_first_of("!#"));
    words.clear();
    for (std::size_t at = 0; (at = rest.find_first_not_of(kBetween, at)) != std::string_view::npos;
         at += words.back().size()) {
      words.push_back(rest.substr(at, rest.find_first_of(kBetween, at) - at));
    }
    // Some programs close the header both ways.
    if (words.empty() || (entries.empty() && (words[0] == "/" || words[0][0] == '&'))) continue;
    entries.push_back(entry_of(words, line, orbitals));
  }
  return entries;
}

/// Programs differ in how many of an integral's copies they write.
void merge_copies(std::vector<Entry>& entries, double rounding) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.at < b.at; });
  std::size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept == 0 || entries[kept - 1].at != entry.at) {
      entries[kept++] = entry;
      continue;
    }
    Entry& first = entries[kept - 1];
    if (std::abs(first.value - entry.value) > rounding) {
      refuse_line(entry.line,
                  "this integral has another value on line " + std::to_string(first.line) +
                      ": only real, restricted orbitals in chemists' order are supported");
    }
    first.copies |= entry.copies;
  }
  entries.resize(kept);
}

/// In a file that writes out an integral's copies, one that is absent is zero.
void refuse_missing_copies(const std::vector<Entry>& entries, const Namelist& header,
                           double rounding) {
  // For any orbitals, each of these two sets has equal copies. Only real ones make all eight equal.
  constexpr unsigned kAlike = 0b1001'1001;
  constexpr unsigned kCrossed = 0b0110'0110;
  const bool is_unpacked = std::any_of(entries.begin(), entries.end(), [](const Entry& entry) {
    const auto [p, q, r, s] = entry.at;
    const int bits_of_a_line = std::pair(p, q) == std::pair(r, s) ? 2 : 1;
    // A packed file may have both orders of the pairs, with all orbitals rising or all falling.
    const bool is_packed = entry.copies == 0b0001'0001 || entry.copies == 0b1000'1000;
    return p != q && r != s && std::popcount(entry.copies) > bits_of_a_line && !is_packed;
  });
  const bool has_all = header.is_set("IGENERAL");
  for (const Entry& entry : entries) {
    if (entry.at[2] == 0 || std::abs(entry.value) <= rounding) continue;
    const bool lacks_a_set = (entry.copies & kAlike) == 0 || (entry.copies & kCrossed) == 0;
    if (has_all ? entry.copies == 0xFF : !is_unpacked || !lacks_a_set) continue;
    refuse_line(
        entry.line,
        "the file writes out the equal copies of its integrals, but lacks some of this one, "
        "so they are zero: only real orbitals, with (pq|rs) = (qp|rs), are supported");
  }
}

}  // namespace

Molecule parse_fcidump(std::string_view text) {
  const Namelist header(text);
  refuse_unsupported(header);
  Integrals integrals{static_cast<std::size_t>(required(header, "NORB", 1, kMaxOrbitals))};
  const Electrons electrons = electrons_of(header, integrals.orbitals);
  check_electrons_fit(integrals.orbitals, electrons);
  std::vector<Entry> entries = read_entries(text, header.end(), integrals.orbitals);
  double rounding = 0;
  for (const Entry& entry : entries) {
    if (entry.at[1] != 0)
      rounding = std::max(rounding, Integrals::kAsymmetry * std::abs(entry.value));
  }
  merge_copies(entries, rounding);
  refuse_missing_copies(entries, header, rounding);
  if (entries.empty() || entries[0].at[0] != 0) {
    throw std::invalid_argument(
        "it has no core energy, so it may be cut short: if that energy is zero, add the line "
        "\"0.0 0 0 0 0\"");
  }
  for (const auto& [at, value, line, copies] : entries) {
    const auto [p, q, r, s] = at;
    if (r != 0) integrals.two_body.push_back({{p - 1, q - 1, r - 1, s - 1}, value});
    if (r == 0 && q != 0) integrals.one_body.push_back({{p - 1, q - 1}, value});
    if (p == 0) integrals.constant = value;
  }
  return {qubit_hamiltonian(integrals),
          reference_determinant(integrals, electrons, symmetry_of(header, integrals.orbitals))};
}

Molecule read_fcidump(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) refuse_file("read", path);
  if (std::filesystem::is_directory(path)) refuse_file("read", path, EISDIR);
  try {
    return parse_fcidump(std::string(std::istreambuf_iterator<char>(file), {}));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(path.string() + ": " + error.what());
  }
}

}  // namespace paulium::chemistry
