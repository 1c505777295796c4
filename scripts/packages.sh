# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs. ./run reads this.

product_packages=(
  g++ meson ninja-build pkgconf
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-libav
  libcli11-dev libeigen3-dev libfmt-dev libhwy-dev libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev
)
cuda_packages=(libgstreamer-plugins-bad1.0-dev libgl-dev)
test_packages=(libgtest-dev libopencv-dev)
lint_packages=(clang-format clang-tidy git shellcheck)

install_packages() {
  # Elsewhere, meson names whatever is missing.
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing with apt-get: ${missing[*]}"
  if [[ $EUID -ne 0 ]]; then
    command -v sudo >/dev/null || {
      echo "There is no sudo. Install those packages as root, then run this again."
      exit 2
    }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
