nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
with_cuda = nvcc.found()
cuda_version = ''
if with_cuda
  cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  if cuda_version.version_compare('< 12.0')
    assert(not get_option('cuda').enabled(), 'CUDA 12 or later is needed, and nvcc is ' + cuda_version)
    warning('nvcc is ' + cuda_version + ', and CUDA 12 or later is needed: building for the CPU only')
    with_cuda = false
    cuda_version = ''
  endif
endif

configure_file(output: 'build_config.hpp', configuration: {
  'BELTVISION_VERSION': '"@0@"'.format(meson.project_version()),
  'BELTVISION_WITH_CUDA': with_cuda ? 1 : 0,
  'BELTVISION_CUDA_VERSION': '"@0@"'.format(cuda_version),
})

kernels_sources = []
highway_sources = []  # each includes itself once for each vector target, so it is compiled on its own
cuda_units = {}
foreach folder : ['checksum', 'cohog', 'core', 'draw', 'hough', 'motion', 'probe', 'rbox', 'sensor', 'warp']
  cuda_sources = []
  subdir(folder)
  cuda_units += {folder: cuda_sources}
endforeach

fmt = dependency('fmt')
highway = dependency('libhwy')
kernels_private = [highway, dependency('threads')]

if with_cuda
  fs = import('fs')
  cuda_root = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
  cuda_libdirs = [cuda_root / 'lib64', cuda_root / 'lib']
  cuda_headers = declare_dependency()
  if not cpp.has_header('cuda.h')
    cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
  endif

  nvcc_args = ['-std=c++20', '-O3', '--fmad=false', '--expt-relaxed-constexpr', '-lineinfo',
               '-Xcompiler=-fPIC,-ffp-contract=off,-Wall,-Wextra,-Wno-missing-field-initializers',
               '-I' + meson.project_source_root(), '-I' + meson.project_build_root()]
  if get_option('werror')
    nvcc_args += ['--Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  archs = get_option('gpu_archs')
  if archs == ['all'] or archs == ['native']
    # A desktop card also runs the code of an earlier one of its generation. A Jetson (87, 101, 110) does not.
    wanted = ['75', '80', '87', '90', '100', '101', '110', '120']
    if archs == ['native']
      cards = find_program('nvidia-smi', required: false)
      listing = cards.found() ? run_command(cards, '--query-gpu=compute_cap', '--format=csv,noheader', check: false).stdout() : ''
      wanted = listing.replace('.', '').split()
    endif
    archs = []
    foreach arch : run_command(nvcc, '--list-gpu-code', check: true).stdout().replace('sm_', '').split()
      if wanted.contains(arch) and arch.to_int() >= 75
        archs += arch
      endif
    endforeach
  endif
  # Our source differs only at 80 and at 90, so the cards between share one run of the compiler's front end.
  newest = 75
  foreach arch : archs
    source = 75
    foreach step : [80, 90]
      source = arch.to_int() >= step ? step : source
    endforeach
    newest = source > newest ? source : newest
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@1@'.format(source, arch)
  endforeach
  # The driver compiles PTX for a card that has no code of its own.
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

  # nvcc is called directly: meson's CUDA language has no C++20 before 1.3, and would link with nvcc too.
  # A folder is one translation unit, since nvcc takes seconds to read the headers.
  foreach folder, sources : cuda_units
    includes = []
    foreach i : range(1, sources.length())
      includes += ['--pre-include', '@INPUT' + i.to_string() + '@']
    endforeach
    kernels_sources += custom_target(folder + '.cu.o', input: sources, output: folder + '_cu.o', depfile: folder + '_cu.d',
      command: [nvcc, nvcc_args, includes, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT0@', '-o', '@OUTPUT@'])
  endforeach
  kernels_private += [cpp.find_library('cudart_static', dirs: cuda_libdirs), dependency('dl'),
                      cpp.find_library('rt')]
else
  kernels_sources += files('core/no_cuda.cpp')
endif

part = {'include_directories': root, 'dependencies': [fmt, kernels_private], 'build_by_default': false}
kernels_parts = [static_library('kernels', kernels_sources, kwargs: part),
                 static_library('vectors', highway_sources, override_options: ['unity=off'], kwargs: part,
                                cpp_args: '-fno-semantic-interposition')]  # or a helper in a loop stays a call
kernels_lib = shared_library('beltvision-kernels',
  link_whole: kernels_parts,
  dependencies: [fmt, kernels_private],
  link_args: '-Wl,--exclude-libs,libcudart_static.a',  # keeps our CUDA runtime apart from the application's
  kwargs: layer,
)
kernels_dep = declare_dependency(link_with: kernels_lib, include_directories: root, dependencies: fmt)

# The C++ library. Once installed, its headers are "beltvision/kernels/...", since programs have kernels of their own.
install_headers(
  'cohog/descriptor.hpp', 'cohog/liblinear.hpp', 'cohog/math.hpp', 'cohog/orientation.hpp', 'cohog/scorer.hpp',
  'cohog/window_math.hpp', 'cohog/window_scanner.hpp',
  'core/arguments.hpp', 'core/device.hpp', 'core/error.hpp', 'core/gpu.hpp', 'core/homography.hpp', 'core/image.hpp',
  'core/overlap.hpp', 'core/pixel_format.hpp', 'core/portable.hpp', 'core/tensor.hpp',
  'hough/deep.hpp', 'hough/deep_math.hpp', 'hough/hough.hpp', 'hough/math.hpp',
  'rbox/detections.hpp', 'rbox/math.hpp', 'rbox/nms.hpp', 'rbox/nms_arrays.hpp', 'rbox/pairs.hpp', 'rbox/yolo.hpp',
  'sensor/sensor.hpp',
  'warp/arrays.hpp', 'warp/distortion.hpp', 'warp/geometry.hpp', 'warp/lens.hpp', 'warp/options.hpp', 'warp/warp.hpp',
  subdir: 'beltvision/kernels', preserve_path: true)
meson.add_install_script('sh', '-c', 'sed -i "$1" "$DESTDIR$2"/*/*.hpp', 'sh',
                         's|^#include "kernels/|#include "beltvision/kernels/|',
                         get_option('prefix') / get_option('includedir') / 'beltvision/kernels', install_tag: 'devel')
import('pkgconfig').generate(name: 'beltvision-kernels', description: 'Warps, CoHOG, Hough transforms and rotated boxes',
                             requires: 'fmt', extra_cflags: '-ffp-contract=off',  # for the inline maths' bits
                             libraries: ['-L' + private_libdir, '-Wl,-rpath,' + private_libdir, '-lbeltvision-kernels'])
