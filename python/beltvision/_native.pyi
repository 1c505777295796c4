import enum
from collections.abc import Sequence

version: str

class Queue:
    @staticmethod
    def cpu() -> Queue: ...

class Gpu:
    @staticmethod
    def open(index: int, /) -> Gpu: ...
    def on_stream(self, stream: int, /) -> Queue: ...

class Method(enum.Enum):
    nearest = 0
    lower = 1
    bilinear = 2
    bicubic = 3

class Border(enum.Enum):
    constant = 0
    replicate = 1
    cut = 2

class Gradient(enum.Enum):
    prewitt = 0
    central = 1

class VoteSource(enum.Enum):
    features = 0
    luma = 1
    tensor = 2

class YoloLayout(enum.Enum):
    auto = 0
    channels_first = 1
    channels_last = 2
    end_to_end = 3

class YoloTask(enum.Enum):
    auto = 0
    obb = 1
    detect = 2

class Lens:
    @staticmethod
    def of(camera_matrix: Sequence[float], coefficients: Sequence[float], fisheye: bool, /) -> Lens: ...

class Layout:
    @staticmethod
    def of(gradient: Gradient, bins: int, min_gradient: float, block_size: int, blocks: Sequence[int], /) -> Layout: ...
    def length(self) -> int: ...

class DeepHough:
    @staticmethod
    def of(gpu: int, height: int, width: int, angles: int, rhos: int, /) -> DeepHough: ...
    def run(self, queue: Queue, source: object, target: object, forward: bool, add: bool, /) -> None: ...

class Scan:
    def __init__(
        self,
        queue: Queue,
        size: Sequence[int],
        layout: Layout,
        weights: object,
        bias: float,
        stride: Sequence[int],
        heights: Sequence[int],
        scale_factor: float,
        /,
    ) -> None: ...
    def windows(self) -> int: ...
    def run(self, image: object, boxes: object, scores: object, /) -> None: ...

class Warp:
    @staticmethod
    def of(
        sizes: Sequence[Sequence[int]],
        images: Sequence[int],
        matrices: object,
        inverse: bool,
        method: Method,
        border: Border,
        border_values: Sequence[float],
        lens: Lens | None,
        /,
    ) -> Warp: ...
    def run(self, queue: Queue, source: object, target: object, /) -> None: ...
    def add_gradient(self, queue: Queue, source: object, target: object, /) -> None: ...

class ItemModel:
    def __init__(self, path: bytes, /) -> None: ...
    def classes(self) -> list[str]: ...
    def threshold(self) -> float: ...
    def fingerprint(self) -> int: ...
    def detect(
        self,
        queue: Queue,
        image: object,
        score_threshold: float,
        iou_threshold: float,
        scales: Sequence[float],
        belt_width_px: float | None,
        belt_width_mm: float | None,
        /,
    ) -> list[list[float]]: ...

def hough_lines(
    queue: Queue,
    image: object,
    source: VoteSource,
    angles: Sequence[float],
    rho_step: float,
    threshold: int | None,
    max_lines: int,
    min_gradient: float,
    /,
) -> list[list[float]]: ...
def decode_yolo(
    queue: Queue,
    output: object,
    layout: YoloLayout,
    task: YoloTask,
    score_threshold: float,
    iou_threshold: float | None,
    class_agnostic: bool,
    sizes: Sequence[int],
    cut_to_picture: bool,
    /,
) -> list[list[float]]: ...
def rotation_map(degrees: float, source: Sequence[int], target: Sequence[int], /) -> list[float]: ...
def rotated_size(degrees: float, source: Sequence[int], /) -> list[int]: ...
def corners_map(corners: Sequence[float], target: Sequence[int], /) -> list[float]: ...
def size_between(corners: Sequence[float], /) -> list[int]: ...
def orient(queue: Queue, images: object, layout: Layout, bins: object, strength: object, /) -> None: ...
def describe(queue: Queue, windows: object, layout: Layout, descriptors: object, /) -> None: ...
def filled_up(weights: list[float], layout: Layout, /) -> list[float]: ...
def parse_liblinear(text: str, /) -> tuple[list[float], float]: ...
def box_iou(queue: Queue, a: object, b: object, result: object, /) -> None: ...
def warp(
    queue: Queue,
    source: object,
    target: object,
    matrix: Sequence[float],
    inverse: bool,
    method: Method,
    border: Border,
    border_values: Sequence[float],
    lens: Lens | None,
    /,
) -> None: ...
def nms(
    queue: Queue, boxes: object, scores: object, labels: object, threshold: float, upright: bool, kept: object, /
) -> int: ...
