kernels_sources += files('nms.cpp', 'nms_arrays.cpp', 'nms_cpu.cpp', 'pairs.cpp', 'yolo.cpp')
cuda_sources += files('arrays.cu', 'nms_block.cu', 'nms_grid.cu', 'pairwise.cu')
