"""The explorer of lesson 13."""

import numpy as np

from yad2k_utils import samples
from yad2k_utils.algorithm.pyramid import STRIDES
from yad2k_utils.teaching import Bars, Canvas, Choice, Explorer, Picture, Toggle
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.lessons.pyramids.figures import count_true_positives
from yad2k_utils.teaching.lessons.pyramids.results import get_ap_by_size
from yad2k_utils.teaching.yolox import STRIDE_COLORS, load_yolox_scene, select_detections


def create_stride_explorer() -> Explorer:
    """Switch YOLOX's levels on and off, and see its detections and its AP by object size."""

    def draw(name: str, stride_8: bool, stride_16: bool, stride_32: bool) -> Picture:
        scene = load_yolox_scene(name)
        enabled = np.compress([stride_8, stride_16, stride_32], STRIDES).tolist()
        indices = np.flatnonzero(np.isin(scene.strides, enabled))
        kept = indices[select_detections(scene.candidates[indices])]
        detections, strides = scene.candidates[kept], scene.strides[kept].astype(int).tolist()
        canvas = Canvas(scene.image, width=560, height=310, title="Each detection's stride")
        canvas.draw_boxes(
            detections.boxes, [STRIDE_COLORS[s] for s in strides], list(map(str, strides)), width=2
        )

        def describe_box(index: int) -> str:
            column, row = (scene.points[kept[index]] // strides[index]).astype(int)
            cell = f"Stride {strides[index]}, row {row}, column {column}"
            return f"{describe_detection(detections, index)}\n{cell}"

        canvas.add_tooltips(detections.boxes, describe_box)
        counts = {f"stride {stride}": strides.count(stride) for stride in STRIDES}
        colors = list(STRIDE_COLORS.values())
        ap = get_ap_by_size(enabled)
        true_count = count_true_positives(detections, scene.gt_boxes, scene.gt_classes)
        return Picture(
            canvas,
            [
                Bars(counts, 10, colors, number_format="d", height=110, title="Detections here"),
                Bars(ap, 50, number_format=".1f", height=160, title="AP on COCO, by object size"),
            ],
            alt="YOLOX's detections from the enabled levels, and bars of AP by object size.",
            caption=f"{len(indices):,} cells detect {true_count} of this image's "
            f"{len(scene.gt_boxes)} objects.\n"
            f"AP on COCO: {', '.join(f'{size} {value}' for size, value in ap.items())}.",
        )

    return Explorer(
        draw,
        name=Choice("Image", samples.YOLOX_SAMPLES),
        stride_8=Toggle("Stride 8", True),
        stride_16=Toggle("Stride 16", True),
        stride_32=Toggle("Stride 32", True),
    )
