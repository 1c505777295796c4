<?xml version="1.0"?><opencv_storage><M><data>500 0 320 0 500 240 0 0 1</data></M><D>-0.2 0 0 0 0</D></opencv_storage>
