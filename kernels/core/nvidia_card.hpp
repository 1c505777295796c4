#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace beltvision {

// Looks at the machine itself, so that a card is seen even when its driver is missing.
inline bool has_nvidia_card() {
  std::error_code ignored;
  if (std::filesystem::exists("/dev/nvidiactl", ignored)) return true;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/bus/pci/devices", ignored)) {
    std::string vendor;
    std::string kind;
    std::ifstream(entry.path() / "vendor") >> vendor;
    std::ifstream(entry.path() / "class") >> kind;
    if (vendor == "0x10de" && kind.starts_with("0x03")) return true;
  }
  return false;
}

}  // namespace beltvision
