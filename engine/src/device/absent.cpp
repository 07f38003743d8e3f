// For a build without a GPU back end.
#include "device/device_store.hpp"

namespace paulium::engine {

std::unique_ptr<DeviceStore> open_device(Router& router, Truncation& /*truncation*/) {
  if (router.run().options().device == Device::cpu) return nullptr;
  throw BadArgument("device",
                    ": this build has no GPU back end. Build Paulium from source, with the CUDA "
                    "toolkit and the CMake option PAULIUM_GPU=CUDA");
}

}  // namespace paulium::engine
