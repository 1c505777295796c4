kernels_sources += files('cpu.cpp', 'warp.cpp')
cuda_sources += files('cuda.cu')
