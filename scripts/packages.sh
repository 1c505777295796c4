# shellcheck shell=bash disable=SC2034
# The packages that each job needs, from Debian unless the name says otherwise. ./run reads this.

product_packages=(
  g++ meson ninja-build pkgconf
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstreamer-plugins-bad1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-libav
  libcli11-dev libeigen3-dev libfmt-dev libhwy-dev libkainjow-mustache-dev libpugixml-dev libtomlplusplus-dev libyaml-cpp-dev
  libopencv-calib3d-dev libssl-dev nlohmann-json3-dev zlib1g-dev
  libmodbus-dev libmosquitto-dev libsoup-3.0-dev libsystemd-dev
  gobject-introspection libgirepository1.0-dev
)
cuda_packages=(libgl-dev)
test_packages=(libgtest-dev libopencv-dev libgstrtspserver-1.0-dev mbpoll mosquitto mosquitto-clients openssl)
test_packages+=(gir1.2-gstreamer-1.0 python3-gi)
deb_packages=(dpkg-dev)
test_packages+=(ffmpeg locales)
full_packages=(chromium chromium-driver iproute2)
full_packages+=(debootstrap git qemu-user valgrind)
full_packages+=(aravis-tools aravis-tools-cli g++-aarch64-linux-gnu)
lint_packages=(clang-format clang-tidy git shellcheck)
fuzz_packages=(clang libclang-rt-14-dev)

python_packages=(python3-dev python3-pip)
pypi_packages=(nanobind numpy)
pypi_test_packages=(pytest pillow opencv-python-headless)
pypi_test_packages+=(prometheus-client)
pypi_full_packages=(selenium)
pypi_full_packages+=(ray)
pypi_lint_packages=(mypy ruff)
conda_packages=(
  'gstreamer=1.28' gst-plugins-base gst-plugins-good gst-plugins-bad
  libgl-devel libegl-devel xorg-libx11 xorg-xorgproto zlib expat libdrm
  'python=3.12' pip pytorch-cpu torchvision pygobject gobject-introspection
)
# For training networks in that environment. The second list would bring a PyTorch for the GPU with it.
pypi_network_packages=(matplotlib onnx onnxruntime onnxscript polars psutil pyyaml requests scipy)
pypi_bare_packages=(ultralytics ultralytics-thop)

# install_from_pypi FOLDER PACKAGE...: what python3 lacks goes into the folder, which must be on PYTHONPATH.
install_from_pypi() {
  local folder=$1 missing
  shift
  mapfile -t missing < <(python3 -c 'import importlib.metadata as m, sys
for name in sys.argv[1:]:
    if not list(m.distributions(name=name)): print(name)' "$@")
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing with pip, into $folder: ${missing[*]}"
  # pip replaces the whole of bin/, with the programs of the packages that came before.
  mkdir -p "$folder/bin"
  cp -a "$folder/bin/." "$folder/.earlier-bin"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --upgrade \
    --target "$folder" "${missing[@]}"
  cp -a --update "$folder/.earlier-bin/." "$folder/bin"
  rm -r "$folder/.earlier-bin"
}

# find_onnxruntime FOLDER: cudainfer loads the library that BELTVISION_ONNXRUNTIME names, or else the system's. Failing
# both, it gets the CPU build from its makers' wheel. conda-forge's needs a newer C++ runtime than Debian 12 has.
find_onnxruntime() {
  [[ -z ${BELTVISION_ONNXRUNTIME+set} ]] || return 0
  if python3 -c 'import ctypes.util, sys; sys.exit(not ctypes.util.find_library("onnxruntime"))'; then return 0; fi
  if [[ ! -d $1 ]]; then
    python3 -m pip --version &>/dev/null || install_packages python3-pip
    echo "Installing with pip, into $1: onnxruntime"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
      --only-binary :all: --target "$1" onnxruntime || {
      mkdir -p "$1"
      echo "Going on without ONNX Runtime, which only networks need. Delete $1 to try again."
    }
  fi
  if [[ -d $1/onnxruntime ]]; then export BELTVISION_ONNXRUNTIME=$1; fi
}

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
