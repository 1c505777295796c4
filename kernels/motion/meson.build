kernels_sources += files('cpu.cpp', 'motion.cpp')
cuda_sources += files('cuda.cu')
