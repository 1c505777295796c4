// Overlap by clipping polygons, in long double.
#pragma once

#include <cmath>
#include <vector>

namespace beltvision::reference {

struct Vertex {
  long double x, y;
};
using Polygon = std::vector<Vertex>;  // convex, clockwise on screen

inline Polygon rectangle(long double x, long double y, long double w, long double h, long double angle) {
  Polygon corners;
  for (const Vertex k : {Vertex{-0.5, -0.5}, Vertex{0.5, -0.5}, Vertex{0.5, 0.5}, Vertex{-0.5, 0.5}}) {
    corners.push_back({x + k.x * w * std::cos(angle) - k.y * h * std::sin(angle),
                       y + k.x * w * std::sin(angle) + k.y * h * std::cos(angle)});
  }
  return corners;
}

inline long double turn(Vertex from, Vertex a, Vertex b) {
  return (a.x - from.x) * (b.y - from.y) - (a.y - from.y) * (b.x - from.x);
}

inline long double area(const Polygon& polygon) {
  long double sum = 0;
  for (size_t i = 2; i < polygon.size(); ++i) sum += turn(polygon[0], polygon[i - 1], polygon[i]) / 2;
  return sum;
}

inline double polygon_iou(const Polygon& a, const Polygon& b) {
  Polygon shared = b;
  for (size_t side = 0; side < a.size(); ++side) {
    Polygon clipped;
    for (size_t i = 0; i < shared.size(); ++i) {
      const Vertex p = shared[i];
      const Vertex q = shared[(i + 1) % shared.size()];
      const long double p_inside = turn(a[side], a[(side + 1) % a.size()], p);
      const long double q_inside = turn(a[side], a[(side + 1) % a.size()], q);
      if (p_inside >= 0) clipped.push_back(p);
      const long double t = p_inside / (p_inside - q_inside);
      if ((p_inside >= 0) != (q_inside >= 0))
        clipped.push_back({p.x + (q.x - p.x) * t, p.y + (q.y - p.y) * t});
    }
    shared = clipped;
  }
  return static_cast<double>(area(shared) / (area(a) + area(b) - area(shared)));
}

}  // namespace beltvision::reference
