kernels_sources += files('cpu_device.cpp', 'homography.cpp', 'image.cpp')
cuda_sources += files('cuda_device.cu')
