#include "storage/size_switches.hpp"

namespace paulium::engine {

constinit DeviceSwitches device_switches;
SpeedSwitches speed_switches;
constinit MethodSwitches method_switches;

}  // namespace paulium::engine
