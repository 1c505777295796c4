kernels_sources += files('arrays.cpp', 'cpu/plan.cpp', 'geometry.cpp', 'lens.cpp', 'letterbox.cpp', 'resample.cpp', 'warp.cpp')
highway_sources += files('cpu/runs.cpp')
cuda_sources += files('cuda/four_channels.cu', 'cuda/gather.cu', 'cuda/tiles.cu', 'sampling.cu')
