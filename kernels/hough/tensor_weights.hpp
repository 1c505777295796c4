// Makes 8-bit weights of a network's feature planes, to vote with.
#pragma once

#include "kernels/core/tensor.hpp"
#include "kernels/hough/hough.hpp"

namespace beltvision {

// The planes are added. What is negative or not finite counts nothing. A sum of 1 weighs 255, unless some sum
// is greater: then the greatest does.
class TensorWeights {
 public:
  // The tensor is stretched to `size`.
  TensorWeights(const DevicePtr& device, Size tensor, Size size);

  [[nodiscard]] Size tensor_size() const { return weights_.size(); }
  // The result holds until the next run.
  ConstPlane run(const TensorView& tensor);

 private:
  Array<float> sums_;
  Array<uint32_t> greatest_;
  ImageBuffer weights_, stretched_;
};

// Makes a search of a picture into one of a tensor's weights, which cover that picture. It has the picture's
// shape at about the tensor's resolution, and its votes count the picture's pixels at full weight.
HoughParams search_of_tensor(HoughParams search, Size tensor);

namespace hough {

struct PlaneSumJob {
  TensorView tensor;
  float* sums;
  uint32_t* greatest;  // the bits of a float, which rise with its value

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    float sum = 0;
    for (int plane = 0; plane < tensor.shape[0]; ++plane) sum += tensor.at(plane, y, x);
    sum = sum > 0 && is_finite(sum) ? sum : 0;
    sums[y * tensor.shape[2] + x] = sum;
    raise_shared(greatest, bits_of(sum));
  }
};

struct WeightJob {
  const float* sums;
  const uint32_t* greatest;
  Plane weights;

  BV_PORTABLE void operator()(int x, int y, int /*z*/) const {
    weights.row(y)[x] =
        static_cast<uint8_t>(rintf(sums[y * weights.width + x] / at_least(float_of(*greatest), 1.F) * 255));
  }
};

}  // namespace hough
}  // namespace beltvision
