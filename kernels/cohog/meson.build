kernels_sources += files(
  'cohog.cpp',
  'cpu.cpp',
  'descriptor.cpp',
  'gram.cpp',
  'liblinear.cpp',
  'orientation.cpp',
  'scanner.cpp',
  'scores_cpu.cpp',
  'sparse.cpp',
  'window_scanner.cpp',
)
cuda_sources += files('cuda.cu', 'scores_cuda.cu', 'windows.cu')
