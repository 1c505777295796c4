kernels_sources += files('cpu.cpp', 'draw.cpp', 'text.cpp')
cuda_sources += files('cuda.cu')
