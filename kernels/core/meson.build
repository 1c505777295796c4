kernels_sources += files('cpu_device.cpp', 'homography.cpp', 'image.cpp', 'workers.cpp')
cuda_sources += files('cuda.cu', 'cuda_device.cu', 'cuda_stream.cu', 'graph_cache.cu', 'guest_stream.cu')
