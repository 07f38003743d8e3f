// What a launcher's environment says about this process. These are hints: some launchers give no
// size, and a shell that `srun` started passes its variables on to all that it runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paulium::transport {

struct Launch {
  /// From this process's environment.
  static Launch find();

  /// Whether it is worth starting MPI to ask for the real size.
  bool may_have_peers() const { return rank > 0 || (ranks ? *ranks > 1 : rank.has_value()); }
  /// For a process that has turned out to be alone. Throws std::runtime_error, ending in `advice`,
  /// if it would repeat the work of others.
  void require_no_peers(const std::string& advice) const;

  std::optional<int> rank{};
  std::optional<int> ranks{};
  int ranks_on_host = 1;
  /// Whether the variables may have been meant for a shell that this process runs in.
  bool may_be_inherited = false;
  /// The variable that tells which families of MPI can work under the launcher, and those families,
  /// the likeliest first. Both are empty if none tells.
  std::string family_variable{};
  std::vector<std::string> families{};
};

}  // namespace paulium::transport
