#include "methods/chemistry/namelist.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "paulium/algebra/decimal.hpp"

namespace paulium::engine {
namespace {

/// No key has a use for more, so a longer run such as `1000000*1` is cut short.
constexpr std::int64_t kMostValues = 4096;

std::string in_capitals(std::string_view word) {
  std::string capitals(word);
  for (char& c : capitals) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return capitals;
}

std::size_t after_opening(std::string_view text) {
  for (std::size_t at = 0; (at = text.find_first_of("&$", at)) != std::string_view::npos; ++at) {
    if (in_capitals(text.substr(at + 1, 3)) == "FCI") return at + 4;
  }
  throw std::invalid_argument("it is not an FCIDUMP file: no header starts with &FCI");
}

std::string_view without_plus(std::string_view word) {
  return word.substr(word.starts_with('+') ? 1 : 0);
}

}  // namespace

Namelist::Namelist(std::string_view text) {
  std::vector<std::string>* values = nullptr;
  for (std::size_t at = after_opening(text);;) {
    at = text.find_first_not_of(" \t\r\n,", at);
    if (at == std::string_view::npos)
      throw std::invalid_argument("the header does not end with &END or a slash");
    if (text[at] == '!') {
      at = text.find_first_of("\r\n", at);
      continue;
    }
    if (text[at] == '/' || text[at] == '&' || text[at] == '$') {
      end_ = at + (in_capitals(text.substr(at + 1, 3)) == "END" ? 4 : 1);
      return;
    }
    const std::size_t stop = std::min(text.find_first_of(" \t\r\n,=/&$!", at + 1), text.size());
    const std::string word = in_capitals(text.substr(at, stop - at));
    at = std::min(text.find_first_not_of(" \t\r\n", stop), text.size());
    if (text.substr(at, 1) == "=") {
      values = &values_[word.substr(0, word.find('('))];
      ++at;
    } else if (values != nullptr) {
      const std::size_t star = word.find('*');
      const std::int64_t repeats =
          star == std::string::npos ? 1 : fortran_integer(word.substr(0, star)).value_or(1);
      const auto room = kMostValues - std::min<std::int64_t>(kMostValues, std::ssize(*values));
      values->insert(values->end(), std::max<std::int64_t>(1, std::min(repeats, room)),
                     word.substr(star + 1));
    } else {
      throw std::invalid_argument("the header has \"" + word.substr(0, 40) + "\" before any key");
    }
  }
}

std::vector<std::int64_t> Namelist::integers(const std::string& key) const {
  std::vector<std::int64_t> numbers;
  const auto found = values_.find(key);
  if (found == values_.end()) return numbers;
  for (const std::string& word : found->second) {
    const auto number = fortran_integer(word);
    if (!number) {
      throw std::invalid_argument("the header's " + key + " has \"" + word.substr(0, 40) +
                                  "\", which is not a whole number");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::int64_t> Namelist::integer(const std::string& key) const {
  if (!values_.contains(key)) return std::nullopt;
  const auto numbers = integers(key);
  if (numbers.size() != 1) throw std::invalid_argument("the header's " + key + " needs one value");
  return numbers[0];
}

bool Namelist::is_set(const std::string& key) const {
  const auto found = values_.find(key);
  return found != values_.end() &&
         std::any_of(found->second.begin(), found->second.end(), [](const std::string& word) {
           return !word.starts_with('F') && !word.starts_with(".F") && fortran_integer(word) != 0;
         });
}

std::optional<std::int64_t> fortran_integer(std::string_view word) {
  word = without_plus(word);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return number;
}

std::optional<double> fortran_real(std::string_view word) {
  std::string text = in_capitals(without_plus(word));
  std::replace(text.begin(), text.end(), 'D', 'E');
  const std::size_t sign = text.find_first_of("+-", 1);
  if (sign != std::string::npos && text[sign - 1] != 'E') text.insert(sign, "E");
  const Decimal number = leading_decimal(text);
  return number.length == text.size() ? number.value : std::nullopt;
}

}  // namespace paulium::engine
