#include "storage/size_switches.hpp"

namespace paulium::engine {

constinit SpeedSwitches speed_switches;
constinit MethodSwitches method_switches;

}  // namespace paulium::engine
