// The evidence for an account of a frame: that these two lines are the edges, or this one. An account's score
// is a weighted sum of its cues, as in logistic regression, and having no edge scores 0.
#pragma once

#include <array>
#include <cstddef>

namespace beltvision {

// Most run from 0 to 1. Those of a line are added up over an account's lines.
enum class Cue {
  line,                 // a line at all
  support,              // the share in view that shows a step on it, squared
  continuity,           // the steps carry on from each other
  in_view,              // the share of its length in view
  contrast,             // the step's height
  significance,         // that height against the noise beside it
  over_texture,         // that height against the belt's own texture
  over_stripes,         // and against stripes along the belt
  amid_pattern,         // the middle is full of steps as high
  parting,              // its two sides differ
  one_sign,             // the same side is the brighter all along
  chequered,            // it is not, and the inside changes as much as the step
  cut,                  // the contrast, where the outside is rougher than the inside
  rough_inside,         // the picture varies along the line, just inside it
  rough_far_inside,     // and farther in
  rough_outside,        // just outside
  rough_far_outside,    // and farther out
  narrowness,           // the outside's colour soon returns inside, as beyond a rail
  uneven_inside,        // the inside changes with depth
  like_middle,          // the inside has the colour of the belt's middle
  outside_like_middle,  // the outside has
  lean,                 // it is not along the calibrated edge
  away,                 // its distance from that edge, squared
  on_corners,           // it lies on that edge
  on_new_corners,       // and the corners were placed just now
  near_new_corners,     // or lies near them
  learned,              // there is a reference
  like_near,            // the nearest window inside looks as in the reference
  like_middle_depth,    // the second does
  like_deep,            // the third does
  like_all,             // all three do
  like_shape,           // they differ from each other as they did
  like_outside,         // the outside looks as it did
  belt_outside,         // the outside looks as the belt did
  like_step,            // the step has its usual direction in colour
  like_contrast,        // and its usual height
  plainer,              // the inside is much plainer than the belt was
  rougher,              // or much rougher
  old_line,             // the reference has this step here, and it is not the edge
  at_home,              // it lies where the edge was
  unchanged,            // and both of its sides look as they did

  // Of an account as a whole:
  pair,              // two edges
  narrower,          // they are nearer than the width
  much_narrower,     // by more than wear explains
  wider,             // or farther apart
  other_width,       // than the learned one, even if it is that of the corners
  splay,             // they are not parallel
  other_surface,     // their insides differ
  mirrored,          // their steps mirror each other
  one_moved,         // they are nearer, and one is at home
  other_hidden,      // one edge, and the other's place is out of view
  alone_narrowness,  // one edge, which may be a rail
  alone_away,        // one edge, far from home
  alone_cut,         // one edge, which cuts the surroundings off
  alone_old_line,    // one edge, on a line that the reference has beside it
  alone_unrivalled,  // one edge, and no other clear line
  free_edge,         // under guards: an edge has left its guard
  free_edge_alone,   // and the other guard does not show
  free_edge_like,    // and its inside looks like the belt
  free_edge_bed,     // and what it has bared is rough, as no bed is
  free_edge_belt,    // or looks like the belt
  free_edge_clear,   // its steps are unbroken
  free_edge_new,     // the reference has no such line there
  free_edge_high,    // it is high, which against a bed it need not be
  free_edge_usual,   // nor need it look as the edge did
  free_edge_amid,    // it is one of many steps
  guard_stands,      // and a line still stands at its home
  guarded_like,      // under guards: the least likeness of a pair's insides
  count
};

struct Cues {
  std::array<float, static_cast<size_t>(Cue::count)> values{};

  float& operator[](Cue cue) { return values[static_cast<size_t>(cue)]; }
  float operator[](Cue cue) const { return values[static_cast<size_t>(cue)]; }
};

// A cue's weight changes with how far the reference can be trusted today, on the belt and beside it.
struct CueWeight {
  Cue cue;
  float base, per_belt_trust, per_ground_trust;
};

}  // namespace beltvision
