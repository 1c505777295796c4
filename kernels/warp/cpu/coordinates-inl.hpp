// Where the pixels of a run lie in the source.
// runs.cpp includes this once for each vector target.

namespace beltvision::warping::HWY_NAMESPACE {

template <class Real>
using Reals = hn::CappedTag<Real, 64 / sizeof(Real)>;
template <class Real>
using Vector = hn::Vec<Reals<Real>>;

template <class Real>
struct alignas(64) Points {
  RunOf<Real> xs, ys;
};

template <class Real>
HWY_INLINE Vector<Real> row_of(const Matrix<Real>& m, size_t first, Vector<Real> x, Vector<Real> y) {
  const Reals<Real> reals;
  return hn::MulAdd(hn::Set(reals, m[first]), x,
                    hn::MulAdd(hn::Set(reals, m[first + 1]), y, hn::Set(reals, m[first + 2])));
}

template <class Real>
HWY_INLINE Vector<Real> columns_from(int first) {
  if constexpr (std::is_same_v<Real, float>) {
    return hn::ConvertTo(Floats(), counting_from(first));
  } else {
    return hn::PromoteTo(Reals<double>(), hn::LowerHalf(counting_from(first)));
  }
}

// Given the depth's rounded reciprocal, one correction rounds a quotient as a division would (Markstein).
template <class Real>
HWY_INLINE Vector<Real> divided(Vector<Real> top, Vector<Real> depth, Vector<Real> scale) {
  const auto rough = hn::Mul(top, scale);
  return hn::MulAdd(hn::NegMulAdd(depth, rough, top), scale, rough);
}

// The compiler makes vector code of the lens's own arithmetic.
template <class Real, bool Fisheye>
HWY_FLATTEN void distort(Distortion<Real> distortion, int count, Points<Real>& rays) {
  distortion.fisheye = Fisheye;
  for (int i = 0; i < count; ++i) {
    const Spot2<Real> bent = distortion({rays.xs[i], rays.ys[i]});
    rays.xs[i] = bent.x;
    rays.ys[i] = bent.y;
  }
}

// through_lens(). A ray that is not seen is NaN, which no later map gives a depth.
template <class Real>
HWY_NOINLINE void find_rays(const Setup<Real>& setup, Run run, Points<Real>& rays) {
  const Reals<Real> reals;
  const Matrix<Real> m = setup.map;
  const int count = round_up(run.length, kLanes);
  const auto y = hn::Set(reals, static_cast<Real>(run.y));
  for (int i = 0; i < count; i += hn::MaxLanes(reals)) {
    const auto x = columns_from<Real>(run.x + i);
    const auto depth = row_of(m, 6, x, y);
    const auto scale = hn::Div(hn::Set(reals, 1), depth);
    const auto ray_x = divided<Real>(row_of(m, 0, x, y), depth, scale);
    const auto ray_y = divided<Real>(row_of(m, 3, x, y), depth, scale);
    const auto squared = hn::Add(hn::Mul(ray_x, ray_x), hn::Mul(ray_y, ray_y));
    const auto seen = hn::And(hn::Gt(depth, hn::Set(reals, kMinDepth)),
                              hn::Le(squared, hn::Set(reals, setup.distortion.max_squared)));
    hn::Store(hn::IfThenElse(seen, ray_x, hn::NaN(reals)), reals, &rays.xs[i]);
    hn::Store(ray_y, reals, &rays.ys[i]);
  }
  setup.distortion.fisheye ? distort<Real, true>(setup.distortion, count, rays)
                           : distort<Real, false>(setup.distortion, count, rays);
}

// Calls finish(map, i, x, y) for each vector of the run, with what the last map takes.
template <class Real, class Finish>
HWY_INLINE void for_each_vector(const Setup<Real>& setup, Run run, Finish finish) {
  const Reals<Real> reals;
  constexpr int kStep = hn::MaxLanes(reals);
  const int count = round_up(run.length, kLanes);
  const Matrix<Real> map = setup.has_lens ? setup.to_pixels : setup.map;  // a copy, which no store can change
  if (setup.has_lens) {
    Points<Real> rays;
    find_rays(setup, run, rays);
    for (int i = 0; i < count; i += kStep)
      finish(map, i, hn::Load(reals, &rays.xs[i]), hn::Load(reals, &rays.ys[i]));
    return;
  }
  auto x = columns_from<Real>(run.x);
  const auto y = hn::Set(reals, static_cast<Real>(run.y));
  for (int i = 0; i < count; i += kStep, x = hn::Add(x, hn::Set(reals, kStep))) finish(map, i, x, y);
}

struct SpotVector {
  Words u, v;
};

// locate(), given the reciprocal of the depth.
HWY_INLINE SpotVector spots_at(const Matrix<float>& m, Values x, Values y, Values scale) {
  const auto shifted = [&](size_t first) HWY_ATTR {
    return hn::BitCast(Ints(), hn::MulAdd(row_of(m, first, x, y), scale, hn::Set(Floats(), kMantissaShift)));
  };
  return {shifted(0), shifted(3)};
}

HWY_INLINE Values scale_at(const Matrix<float>& m, Values x, Values y) {
  return hn::Div(hn::Set(Floats(), 1), row_of(m, 6, x, y));
}

// spot_of(), without a lens.
HWY_INLINE SpotVector seen_spots_at(const Matrix<float>& m, Values x, Values y) {
  const SpotVector spots = spots_at(m, x, y, scale_at(m, x, y));
  const auto seen = hn::RebindMask(Ints(), hn::Gt(row_of(m, 6, x, y), hn::Set(Floats(), kMinDepth)));
  return {hn::IfThenElse(seen, spots.u, all(kUnseen)), spots.v};
}

struct alignas(64) Spots {
  RunOf<int32_t> us, vs;
};

HWY_NOINLINE HWY_FLATTEN void find_spots(const Setup<float>& setup, Run run, Spots& spots) {
  for_each_vector(setup, run, [&](const Matrix<float>& m, int i, Values x, Values y) HWY_ATTR {
    const SpotVector found = seen_spots_at(m, x, y);
    hn::Store(found.u, Ints(), &spots.us[i]);
    hn::Store(found.v, Ints(), &spots.vs[i]);
  });
}

// The floors and fractions of a PreciseJob's coordinates, once they are kept near and shifted.
struct alignas(64) Splits {
  static constexpr int kHidden = -16;  // an x that sees only the border
  std::array<RunOf<int32_t>, 2> wholes;
  std::array<RunOf<float>, 2> fractions;
};

// A point that is not seen gets an x of NaN, which no other has.
HWY_NOINLINE HWY_FLATTEN void find_points(const Setup<double>& setup, Run run, Points<double>& points) {
  for_each_vector(setup, run,
                  [&](const Matrix<double>& m, int i, Vector<double> x, Vector<double> y) HWY_ATTR {
                    const Reals<double> doubles;
                    const auto depth = row_of(m, 6, x, y);
                    auto u = row_of(m, 0, x, y);
                    auto v = row_of(m, 3, x, y);
                    if (m[6] != 0 || m[7] != 0) {
                      const auto scale = hn::Div(hn::Set(doubles, 1), depth);
                      u = divided<double>(u, depth, scale);
                      v = divided<double>(v, depth, scale);
                    }
                    hn::Store(hn::IfThenElse(hn::Gt(depth, hn::Set(doubles, kMinDepth)), u, hn::NaN(doubles)),
                              doubles, &points.xs[i]);
                    hn::Store(v, doubles, &points.ys[i]);
                  });
}

// PreciseJob::keep_near(), but for a constant border's test, which needs no doubles.
template <bool Fractions>
HWY_NOINLINE void split_points(const Setup<double>& setup, double shift, int length,
                               const Points<double>& points, Splits& splits) {
  const Reals<double> doubles;
  const double width = setup.source.width, height = setup.source.height;
  const bool cuts = setup.border == Border::cut;
  for (int i = 0; i < round_up(length, kLanes); i += hn::MaxLanes(doubles)) {
    const auto u = hn::Load(doubles, &points.xs[i]), v = hn::Load(doubles, &points.ys[i]);
    const auto survives = [&](Vector<double> at, double side) HWY_ATTR {
      return hn::And(hn::Ge(at, hn::Set(doubles, -kCutSlack)),
                     hn::Lt(hn::Add(at, hn::Set(doubles, shift >= 0.5 ? 0.5 : 0)), hn::Set(doubles, side)));
    };
    const auto near = [&](Vector<double> at, double side) HWY_ATTR {
      const auto kept = hn::Min(hn::Max(at, hn::Set(doubles, -2)), hn::Set(doubles, side + 1));
      return Fractions ? kept : hn::Add(kept, hn::Set(doubles, shift));
    };
    const auto split = [&](int axis, Vector<double> at) HWY_ATTR {
      const hn::Rebind<int32_t, Reals<double>> ints;
      const hn::Rebind<float, Reals<double>> floats;
      const auto whole_part = hn::Floor(at);
      hn::Store(hn::DemoteTo(ints, whole_part), ints, &splits.wholes[axis][i]);
      if (Fractions)
        hn::Store(hn::DemoteTo(floats, hn::Sub(at, whole_part)), floats, &splits.fractions[axis][i]);
    };
    const auto seen = cuts ? hn::And(survives(u, width), survives(v, height)) : hn::Eq(u, u);
    split(0, hn::IfThenElse(seen, near(u, width), hn::Set(doubles, Splits::kHidden)));
    split(1, near(v, height));
  }
}

HWY_INLINE void find_splits(const Setup<double>& setup, Filter filter, Run run, Splits& splits) {
  Points<double> points;
  find_points(setup, run, points);
  (filter.taps() > 1 ? split_points<true> : split_points<false>)(setup, filter.shift(), run.length, points,
                                                                 splits);
}

}  // namespace beltvision::warping::HWY_NAMESPACE
