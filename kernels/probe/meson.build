kernels_sources += files('cpu.cpp', 'probe.cpp')
cuda_sources += files('cuda.cu')
