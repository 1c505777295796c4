kernels_sources += files(
  'candidates.cpp',
  'candidates_cpu.cpp',
  'descriptor.cpp',
  'gradient_cpu.cpp',
  'gram.cpp',
  'liblinear.cpp',
  'orientation.cpp',
  'scanner.cpp',
  'scorer.cpp',
  'scorer_cpu.cpp',
  'shrink.cpp',
  'shrink_cpu.cpp',
  'sparse.cpp',
  'window_scanner.cpp',
)
cuda_sources += files('candidates_cuda.cu', 'gradient_cuda.cu', 'scorer_cuda.cu', 'shrink_cuda.cu', 'windows.cu')
