// Points are [x, y].
export const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (p, factor) => [p[0] * factor, p[1] * factor];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
export const cross = (a, b) => a[0] * b[1] - a[1] * b[0];
export const distance = (a, b) => Math.hypot(...minus(a, b));
export const middle = (...points) => times(points.reduce(plus), 1 / points.length);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// From a picture of one size to the same view at another. Pixel centres are whole numbers.
export const resized = (points, from, to) =>
  points.map((p) => p.map((value, i) => ((value + 0.5) * to[i]) / from[i] - 0.5));

// Between the camera's picture and the belt's plane, in which the belt is 1 wide. The lens is left out.
export function beltPlane(config, size) {
  const [a, b, c, d] = resized(config.corners, config.image_size, size);
  const guess = (distance(a, d) + distance(b, c)) / (distance(a, b) + distance(d, c));
  const length = config.length_mm ? config.length_mm / config.width_mm : (config.length_ratio ?? guess);
  const [side, end, bend] = [minus(b, c), minus(d, c), minus(plus(a, c), plus(b, d))];
  const [g, h] = [cross(bend, end), cross(side, bend)].map((value) => value / cross(side, end));
  const across = minus(times(b, 1 + g), a);
  const along = minus(times(d, 1 + h), a);
  const depth = (u, v) => g * u + h * v + 1;
  return {
    length,
    toPicture([u, y]) {
      const v = y / length;
      return times(plus(a, plus(times(across, u), times(along, v))), 1 / depth(u, v));
    },
    // Null beyond the horizon.
    toBelt(p) {
      const [first, second, rest] = [minus(across, times(p, g)), minus(along, times(p, h)), minus(p, a)];
      const [u, v] = [cross(rest, second), cross(first, rest)].map((value) => value / cross(first, second));
      return depth(u, v) > 0 ? [u, v * length] : null;
    },
  };
}
