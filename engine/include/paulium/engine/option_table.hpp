// Which call takes which option. The refusals, the command's flags, the keys of a job and the
// manual's table are all made from this.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "paulium/engine/options.hpp"

namespace paulium {

struct OptionInfo {
  /// Of its member of `Options`.
  std::string_view name;
  /// What it holds: "number", "count", "size", "seconds", "flag", "text" or "folder". Or "code"
  /// for one that only a program can give.
  std::string_view kind;
  std::string_view meaning;
  /// The calls that obey it, by name. The others refuse any value but the default, for this reason.
  std::vector<std::string_view> calls;
  std::string_view reason;
  /// Another option, without which it would do nothing.
  std::string_view needs;
  bool (*is_set)(const Options&);
};

std::span<const OptionInfo> option_table();

/// Throws BadArgument for an option that the call of this name would not obey.
void check_options(std::string_view call, const Options& options);

}  // namespace paulium
