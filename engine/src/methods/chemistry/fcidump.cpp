#include <algorithm>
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
      {"TUHF", "unrestricted orbitals"},         {"IGENERAL", "general spin orbitals"},
      {"TREL", "relativistic integrals"},        {"SYMLZ", "complex orbitals"},
      {"ST", "similarity-transformed integrals"}};
  for (const auto& [key, feature] : features) {
    if (!header.is_set(key)) continue;
    throw std::invalid_argument("the header sets " + key + ", but " + feature +
                                " are not supported");
  }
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
};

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
  auto& [p, q, r, s] = entry.at;
  if ((p == 0 && q != 0) || (r + s != 0 && (q == 0 || r == 0 || s == 0)))
    refuse_line(line, "orbitals count from 1, so an integral has no 0 in that place");
  if (p < q) std::swap(p, q);
  if (r < s) std::swap(r, s);
  if (std::pair(p, q) < std::pair(r, s)) entry.at = {r, s, p, q};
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
void remove_copies(std::vector<Entry>& entries) {
  double largest = 0;
  for (const Entry& entry : entries)
    largest = std::max(largest, entry.at[1] == 0 ? 0 : std::abs(entry.value));
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.at < b.at; });
  const auto same = [&](const Entry& a, const Entry& b) {
    if (a.at == b.at && std::abs(a.value - b.value) > Integrals::kAsymmetry * largest) {
      refuse_line(b.line, "this integral has another value on line " + std::to_string(a.line) +
                              ": only real, restricted orbitals in chemists' order are supported");
    }
    return a.at == b.at;
  };
  entries.erase(std::unique(entries.begin(), entries.end(), same), entries.end());
}

}  // namespace

Molecule parse_fcidump(std::string_view text) {
  const Namelist header(text);
  refuse_unsupported(header);
  Integrals integrals{static_cast<std::size_t>(required(header, "NORB", 1, kMaxOrbitals))};
  std::string determinant =
      first_determinant(integrals.orbitals, electrons_of(header, integrals.orbitals));
  std::vector<Entry> entries = read_entries(text, header.end(), integrals.orbitals);
  remove_copies(entries);
  if (entries.empty() || entries[0].at[0] != 0) {
    throw std::invalid_argument(
        "it has no core energy, so it may be cut short: if that energy is zero, add the line "
        "\"0.0 0 0 0 0\"");
  }
  std::vector<double> energies;
  for (const auto& [at, value, line] : entries) {
    const auto [p, q, r, s] = at;
    if (r != 0) integrals.two_body.push_back({{p - 1, q - 1, r - 1, s - 1}, value});
    if (r == 0 && q != 0) integrals.one_body.push_back({{p - 1, q - 1}, value});
    if (q == 0 && p != 0) energies.push_back(value);
    if (p == 0) integrals.constant = value;
  }
  // Some programs list orbitals by symmetry, and then the first are not the lowest.
  const auto symmetries = header.integers("ORBSYM");
  if (!std::is_sorted(energies.begin(), energies.end()) ||
      (!symmetries.empty() && symmetries.front() != symmetries.back() &&
       std::is_sorted(symmetries.begin(), symmetries.end()))) {
    determinant = lowered_determinant(integrals, std::move(determinant));
  }
  return {qubit_hamiltonian(integrals), std::move(determinant)};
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
