kernels_sources += files('cpu.cpp', 'hough.cpp')
cuda_sources += files('cuda.cu')
