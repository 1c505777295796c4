#include "kernels/core/each.cuh"
#include "kernels/rbox/nms_arrays.hpp"
#include "kernels/rbox/pairs.hpp"
#include "kernels/rbox/yolo.hpp"

BV_EACH_ON_GPU(rbox::IouJob<BoxOf<float>>);
BV_EACH_ON_GPU(rbox::IouJob<BoxOf<double>>);
BV_EACH_ON_GPU(rbox::IouJob<CuboidOf<float>>);
BV_EACH_ON_GPU(rbox::IouJob<CuboidOf<double>>);
BV_EACH_ON_GPU(rbox::ListJob<float>);
BV_EACH_ON_GPU(rbox::ListJob<double>);
BV_EACH_ON_GPU(rbox::IndexJob<float>);
BV_EACH_ON_GPU(rbox::IndexJob<double>);
BV_EACH_ON_GPU(rbox::SpreadJob);
BV_EACH_ON_GPU(rbox::YoloJob);
