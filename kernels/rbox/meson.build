kernels_sources += files('cpu.cpp', 'nms.cpp')
cuda_sources += files('cuda.cu')
