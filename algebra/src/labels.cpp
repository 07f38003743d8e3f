#include "paulium/algebra/labels.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "paulium/algebra/decimal.hpp"

namespace paulium {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view trimmed(std::string_view text) {
  skip(text, kBlanks);
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

/// Short, printable ASCII, whatever the input was.
std::string quoted(std::string_view text) {
  constexpr std::size_t kShown = 60;
  std::string shown(text.substr(0, kShown));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (text.size() > kShown ? "...\"" : "\"");
}

[[noreturn]] void refuse_label(std::string_view label, const std::string& cause) {
  throw std::invalid_argument("bad label " + quoted(label) + ": " + cause);
}

Letter read_letter(std::string_view label, char c) {
  const std::size_t at = std::string_view("IXZYixzy").find(c);
  if (at == std::string_view::npos) refuse_label(label, quoted({&c, 1}) + " is not I, X, Y or Z");
  return static_cast<Letter>(at % 4);
}

PauliString parse_dense(std::string_view label) {
  if (label.find_first_of(kBlanks) != std::string_view::npos) {
    refuse_label(label, R"(write it without spaces ("XIZ") or with qubit numbers ("X0 Z2"))");
  }
  PauliString string;
  // A lone "I" is the identity at any width.
  const bool fixed = label.size() > 1 || read_letter(label, label[0]) != Letter::I;
  string.widen({Width::exactly(label.size()).qubits, fixed});
  for (Qubit qubit = 0; qubit < label.size(); ++qubit) {
    const Letter letter = read_letter(label, label[qubit]);
    if (letter != Letter::I) string.set(qubit, letter);
  }
  return string;
}

PauliString parse_sparse(std::string_view label) {
  std::vector<std::pair<Qubit, Letter>> factors;
  for (std::string_view rest = label; !rest.empty(); skip(rest, " \t\r\n,*")) {
    const Letter letter = read_letter(label, rest[0]);
    if (rest.size() < 2 || !is_digit(rest[1])) {
      refuse_label(label, quoted(rest.substr(0, 1)) + " needs a qubit number, as in \"X0 Z2\"");
    }
    Qubit qubit = 0;
    const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), qubit);
    if (error != std::errc() || qubit >= kMaxQubits) {
      refuse_label(label, "a qubit number is past the limit of " + std::to_string(kMaxQubits - 1));
    }
    factors.emplace_back(qubit, letter);
    rest.remove_prefix(end - rest.data());
  }
  std::sort(factors.begin(), factors.end());
  PauliString string;
  for (const auto& [qubit, letter] : factors) {
    if (qubit < string.num_qubits()) {
      refuse_label(label, "qubit " + std::to_string(qubit) + " appears twice");
    }
    string.set(qubit, letter);
  }
  return string;
}

/// Takes any run of signs. Returns 0 if there is none.
double take_sign(std::string_view& text) {
  double sign = 0;
  for (skip(text, kBlanks); text.starts_with('+') || text.starts_with('-'); skip(text, kBlanks)) {
    sign = (sign == 0 ? 1 : sign) * (text[0] == '-' ? -1 : 1);
    text.remove_prefix(1);
  }
  return sign;
}

/// Takes an unsigned real or imaginary number, such as "1.5e-3" or "2j".
std::optional<Complex> take_number(std::string_view& text) {
  const auto [length, value] = leading_decimal(text);
  if (length == 0) return std::nullopt;
  const std::string_view digits = text.substr(0, length);
  if (!value || !std::isfinite(*value)) {
    throw std::invalid_argument("coefficient " + quoted(digits) +
                                " is NaN, infinite or outside the range of a double");
  }
  text.remove_prefix(digits.size());
  return take(text, 'j') || take(text, 'J') ? Complex(0, *value) : Complex(*value);
}

std::optional<Complex> take_coefficient(std::string_view& text) {
  const std::string_view start = text;
  if (!take(text, '(')) return take_number(text);
  Complex total;
  for (bool first = true; first || !take(text, ')'); first = false) {
    const double sign = take_sign(text);
    const auto part = take_number(text);
    if (!part || (sign == 0 && !first)) {
      throw std::invalid_argument("bad coefficient at " + quoted(start) + ": write it as (1+2j)");
    }
    total += sign < 0 ? -*part : *part;
    skip(text, kBlanks);
  }
  return total;
}

}  // namespace

PauliString parse_label(std::string_view label) {
  label = trimmed(label);
  if (label.empty()) refuse_label(label, "it is empty; the identity is \"I\"");
  return std::any_of(label.begin(), label.end(), is_digit) ? parse_sparse(label)
                                                           : parse_dense(label);
}

std::vector<Term> parse_terms(std::string_view text) {
  std::vector<Term> terms;
  std::string_view rest = text;
  do {
    const double sign = take_sign(rest) < 0 ? -1 : 1;
    const auto coefficient = take_coefficient(rest);
    skip(rest, kBlanks);
    const bool times = coefficient && take(rest, '*');
    const std::size_t end = std::min(rest.find_first_of("+-"), rest.size());
    const std::string_view label = trimmed(rest.substr(0, end));
    rest.remove_prefix(end);
    if (label.empty() && (times || !coefficient)) {
      throw std::invalid_argument("bad operator " + quoted(text) + ": a term has no label");
    }
    terms.push_back({parse_label(label.empty() ? "I" : label), sign * coefficient.value_or(1)});
  } while (!rest.empty());
  return terms;
}

}  // namespace paulium
