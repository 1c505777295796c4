kernels_sources += files('arrays.cpp', 'cpu.cpp', 'geometry.cpp', 'lens.cpp', 'resample.cpp', 'warp.cpp')
cuda_sources += files('cuda.cu', 'four_channels.cu', 'sampling.cu')
