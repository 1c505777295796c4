/* The C interface of the beltvision plugin. Build with: pkg-config --cflags --libs beltvision */
#ifndef BELTVISION_H
#define BELTVISION_H

#include <gst/gst.h>

G_BEGIN_DECLS

typedef enum {
  BELTVISION_TENSOR_FLOAT32,
  BELTVISION_TENSOR_FLOAT16,
  BELTVISION_TENSOR_UINT8 /* 255 counts as 1 */
} BeltvisionTensorType;

typedef enum { BELTVISION_MEMORY_HOST, BELTVISION_MEMORY_CUDA } BeltvisionMemory;

/* A packed, row-major tensor. */
typedef struct {
  const gchar* id; /* what an element's tensor-id names */
  BeltvisionTensorType type;
  guint n_dims; /* from 2 to 4; with 4, the first has length 1 */
  gsize dims[4];
  gconstpointer data;
  BeltvisionMemory memory;
  gpointer cuda_stream; /* the cudaStream_t on which it is still being written, or NULL if it is finished */
} BeltvisionTensor;

/* Attaches a tensor to a writable buffer, for rboxnms or cudahough, in place of one with the same id.
 *
 * Work on a default CUDA stream cannot be followed: wait for it first.
 *
 * The data is not copied, and must not change until `release` is called with `user_data`. That happens once,
 * on any thread, when the buffer and its copies are gone, or at once if this fails. `release` may be NULL. */
gboolean beltvision_buffer_add_tensor(GstBuffer* buffer, const BeltvisionTensor* tensor,
                                      GDestroyNotify release, gpointer user_data, GError** error);

G_END_DECLS

#endif
