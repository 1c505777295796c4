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
cuda_sources = []
foreach folder : ['cohog', 'core', 'draw', 'hough', 'motion', 'probe', 'rbox', 'warp']
  subdir(folder)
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
  foreach arch : get_option('gpu_archs')
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1])

  # nvcc is called directly: meson's CUDA language has no C++20 before 1.3, and would link with nvcc too.
  foreach source : cuda_sources
    object = '@0@'.format(source).underscorify() + '.o'
    kernels_sources += custom_target(object, input: source, output: object, depfile: object + '.d',
      command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  endforeach
  kernels_private += [cpp.find_library('cudart_static', dirs: cuda_libdirs), dependency('dl'),
                      cpp.find_library('rt')]
else
  kernels_sources += files('core/no_cuda.cpp')
endif

kernels_objects = static_library('kernels', kernels_sources,
  include_directories: root,
  dependencies: [fmt, kernels_private],
  build_by_default: false,
)
kernels_lib = shared_library('beltvision-kernels',
  objects: kernels_objects.extract_all_objects(recursive: false),
  dependencies: [fmt, kernels_private],
  link_args: '-Wl,--exclude-libs,ALL',  # keeps our CUDA runtime apart from the application's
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
  'warp/arrays.hpp', 'warp/distortion.hpp', 'warp/geometry.hpp', 'warp/lens.hpp', 'warp/options.hpp', 'warp/warp.hpp',
  subdir: 'beltvision/kernels', preserve_path: true)
meson.add_install_script('sh', '-c', 'sed -i "$1" "$DESTDIR$2"/*/*.hpp', 'sh',
                         's|^#include "kernels/|#include "beltvision/kernels/|',
                         get_option('prefix') / get_option('includedir') / 'beltvision/kernels', install_tag: 'devel')
import('pkgconfig').generate(name: 'beltvision-kernels', description: 'Warps, CoHOG, Hough transforms and rotated boxes',
                             requires: 'fmt', extra_cflags: '-ffp-contract=off',  # for the inline maths' bits
                             libraries: ['-L' + private_libdir, '-Wl,-rpath,' + private_libdir, '-lbeltvision-kernels'])
