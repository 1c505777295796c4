%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   data: [ 500., 0., 320., 0., 5.0e+02, 240., 0., 0., 1. ]
distortion_coefficients: &d [ -0.2, 0.01, 0., 0., 0., 0, 0, 0, 0, 0, 0, 0, 0.01, 0 ]
D: *d
