// The Modbus register map. docs/modbus.md is its reference.
#pragma once

#include <array>

#include "cli/live/camera.hpp"

namespace beltvision::cli {

// The plant has the first block, and each camera one of its own.
inline constexpr int kBlockSize = 100, kLastBlock = 65400;
using RegisterBlock = std::array<uint16_t, kBlockSize>;

// Its bits are also the camera's discrete inputs.
inline constexpr int kAlarmRegister = 2;

RegisterBlock plant_registers(int64_t seconds_up, size_t cameras);
RegisterBlock camera_registers(const CameraStatus& status);

}  // namespace beltvision::cli
