kernels_sources += files('draw.cpp', 'marks.cpp', 'text.cpp')
highway_sources += files('cpu.cpp')
cuda_sources += files('cuda.cu')
