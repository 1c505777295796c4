kernels_sources += files('checksum.cpp')
cuda_sources += files('cuda.cu')
