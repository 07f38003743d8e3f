#pragma once

#include <span>

#include "kernels/strings/strings.hpp"

namespace paulium::engine {

/// Row k of the result is the task's frozen mask, less what the active steps from k on can still
/// change. It lies in `room`, and is null if there is no mask.
template <unsigned K>
PAULIUM_INLINE const Word* frozen_masks(const StageTask& task, Strings<K> strings,
                                        std::span<const Index> active, Buffer<Word>& room) {
  if (task.frozen.empty() || task.stage.kind != Plan::Kind::commuting) return nullptr;
  Word* const masks = room.reserve((active.size() + 1) * strings.words());
  strings.copy(task.frozen.data(), masks + active.size() * strings.words());
  for (std::size_t k = active.size(); k-- > 0;) {
    Word* const mask = masks + k * strings.words();
    for (std::size_t w = 0; w < strings.words(); ++w)
      mask[w] = frozen_before(task.stage.generator(active[k])[w], mask[strings.words() + w]);
  }
  return masks;
}

}  // namespace paulium::engine
