// Fills in a partly labelled lesson.
#pragma once

#include "belt/training/lessons.hpp"

namespace beltvision::training {

// Adds what the templates find with at least this score, where there is no label and no mark against it.
// Returns how many that is.
size_t presume_items(Lesson& lesson, const Templates& templates, float least_score);

}  // namespace beltvision::training
