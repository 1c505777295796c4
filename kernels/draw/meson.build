kernels_sources += files('cpu.cpp', 'draw.cpp', 'marks.cpp', 'text.cpp')
cuda_sources += files('cuda.cu')
