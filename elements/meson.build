gst_version = '>= 1.22'
gstreamer = [
  dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
]

elements_sources = files(
  'base/caps.cpp',
  'base/depth_watch.cpp',
  'base/device_chooser.cpp',
  'base/downstream.cpp',
  'base/flights.cpp',
  'base/frame.cpp',
  'base/messages.cpp',
  'base/origin.cpp',
  'base/pace.cpp',
  'base/result_writer.cpp',
  'base/tensor_input.cpp',
  'base/transform.cpp',
  'beltmonitor.cpp',
  'beltoverlay.cpp',
  'belttestsrc.cpp',
  'beltvision.cpp',
  'coding/coding_watch.cpp',
  'coding/continuity.cpp',
  'coding/slices.cpp',
  'cudacohog.cpp',
  'cudahough.cpp',
  'cudainfer.cpp',
  'cudawarp.cpp',
  'memory/pinned_pool.cpp',
  'memory/video_frames.cpp',
  'meta/belt_metas.cpp',
  'meta/metas.cpp',
  'meta/record_message.cpp',
  'meta/standard_metas.cpp',
  'meta/tensors.cpp',
  'rboxnms.cpp',
)

gst_codecs = dependency('gstreamer-codecparsers-1.0', version: gst_version, include_type: 'system')

gst_cuda = []
if with_cuda
  gst_cuda = [dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system'), cuda_headers]
  elements_sources += files('memory/gst_cuda.cpp')
else
  elements_sources += files('memory/gst_cuda_absent.cpp')
endif

gst_analytics = dependency('gstreamer-analytics-1.0', version: '>= 1.26', required: false, include_type: 'system')
elements_sources += files(gst_analytics.found() ? 'meta/analytics.cpp' : 'meta/analytics_absent.cpp')

elements_lib = shared_library('beltvision-elements', elements_sources,
  dependencies: [belt_dep, json, gstreamer, gst_codecs, gst_cuda, gst_analytics],
  override_options: ['optimization=2'],
  kwargs: layer,
)
elements_dep = declare_dependency(link_with: elements_lib, dependencies: [belt_dep, gstreamer])
