"""The explorers of lesson 00."""

from functools import lru_cache, partial

import numpy as np

from yad2k_utils.algorithm import iou
from yad2k_utils.teaching import (
    Canvas,
    Chart,
    Choice,
    Explorer,
    Function,
    Panel,
    Picture,
    Slider,
    Steps,
    scenes,
    style,
)
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.drawing.images import DrawableImage
from yad2k_utils.teaching.image_picker import ImagePicker, PickedImage
from yad2k_utils.teaching.lessons.overview.exercises import COUNT_WINDOWS
from yad2k_utils.teaching.lessons.overview.figures import SCORE_THRESHOLD, get_detections
from yad2k_utils.teaching.lessons.overview.windows import find_best_window, get_window_centers

_CARS = {"black": scenes.BLACK_CAR, "white": scenes.WHITE_CAR, "far": scenes.FAR_CAR}
_WINDOWS_PER_SECOND = 100
_STAGES = {
    "Image": "The camera gives a height, a width and three colour channels.",
    "Resize": "The image is stretched to the network's square. Nothing is cropped.",
    "Network": "One pass fills the grid. A stronger tint means a higher objectness.",
    "Decode": "Each 85 numbers become a box, a class and a score (lessons 4 and 5). All are drawn.",
    "Filter": f"Boxes that score under {SCORE_THRESHOLD} are dropped (lesson 5).",
    "NMS": "Of the boxes on one object, only the top-scoring one is kept (lesson 6).",
}


def create_window_explorer(count_windows: Function | None = None) -> Explorer:
    """Trade the number of windows against the best IoU. `count_windows` does the counting."""
    implementation = COUNT_WINDOWS.select_implementation(count_windows)
    shape, strides, view = scenes.get_image_shape(), range(8, 129, 4), (710, 295, 1280, 615)

    def draw(window: int, stride: int, car: tuple[int, ...]) -> Picture:
        best_window = find_best_window(car, shape, window, stride)
        count, best_iou = float(implementation(shape, window, stride)), iou(best_window, car)
        xs, ys = get_window_centers(shape, window, stride)
        centers = np.meshgrid(xs[xs > view[0]], ys[(ys > view[1]) & (ys < view[3])])
        canvas = Canvas(scenes.get_image(), view=view)
        canvas.draw_points(np.stack(centers, axis=-1), style.YELLOW, radius=min(3, stride / 8))
        canvas.draw_boxes(car, style.GROUND_TRUTH).draw_boxes(
            best_window, captions="best window", dashed=True
        )
        count_chart = Chart((0, 128), (10, 1e5), "", "Windows", log_y=True, height=156)
        count_chart.draw_curve(
            strides, [np.prod([*map(len, get_window_centers(shape, window, s))]) for s in strides]
        )
        iou_chart = Chart((0, 128), (0, 1), "Stride (px)", "Best IoU", height=156)
        iou_chart.draw_curve(
            strides, iou([find_best_window(car, shape, window, s) for s in strides], car)
        )
        return Picture(
            canvas,
            [
                count_chart.draw_points((stride, count), style.PREDICTION),
                iou_chart.draw_points((stride, best_iou), style.PREDICTION),
            ],
            alt="The road, with a dot at each window's center and the best window dashed.",
            caption=f"{count:,.0f} windows in the whole image, and the best has IoU "
            f"{best_iou:.2f}.\nAt {_WINDOWS_PER_SECOND} windows per second, this one image takes "
            f"{count / _WINDOWS_PER_SECOND:.1f} seconds.",
        )

    return Explorer(
        draw,
        uses=implementation,
        window=Slider("Window side (px)", 16, 256, 128, step=8),
        stride=Slider("Stride (px)", strides[0], strides[-1], 64, step=strides.step),
        car=Choice("Car to find", _CARS),
    )


def create_pipeline_explorer() -> Explorer:
    """Follow an image through the detector."""

    def draw(stage: str, picked: PickedImage) -> Picture:
        candidates, image = picked.candidates, picked.drawable
        scores, boxes = candidates.scores, candidates.boxes
        keep_mask = scores >= SCORE_THRESHOLD
        detections = get_detections(picked)
        is_square = stage in ("Resize", "Network")
        canvas = Canvas(_stretch_image(picked) if is_square else image, width=569)
        if stage == "Network":
            objectness = picked.outputs[0].max(axis=(2, 3))
            canvas.fill_cells(objectness).draw_grid(19, 19, opacity=0.5)
            canvas.add_cell_tooltips(
                19, 19, lambda *cell: f"Cell {cell}\nHighest objectness {objectness[cell]:.2f}"
            )
        elif stage == "Decode":
            canvas.draw_boxes(boxes, style.YELLOW, width=0.2, opacity=0.8)
            canvas.add_tooltips(boxes, partial(describe_detection, candidates))
        elif stage == "Filter":
            canvas.draw_boxes(boxes[keep_mask], style.YELLOW, width=2)
            canvas.add_tooltips(
                boxes[keep_mask], partial(describe_detection, candidates[keep_mask])
            )
        elif stage == "NMS":
            canvas.draw_detections(detections)
        shapes = [str((image.height, image.width, 3)), "(608, 608, 3)", "(19, 19, 5, 85)"]
        counts = (len(scores), keep_mask.sum(), len(detections))
        results = [*shapes, *(f"{n:,} box{'' if n == 1 else 'es'}" for n in counts)]
        return Picture(
            _draw_stage_list(stage, results),
            [canvas, Panel(570, 0)],  # as wide as any image, so that the list does not move
            alt=f"The detector's stages: {', '.join(results)}. The image is at the stage {stage}.",
            caption=_STAGES[stage],
        )

    return Explorer(
        draw,
        stage=Steps("Stage", list(_STAGES), start="Decode"),
        picked=ImagePicker("Image", ["road1", "road2", "dog", "person", "horses", "kite"]),
    )


@lru_cache(maxsize=1)
def _stretch_image(picked: PickedImage) -> DrawableImage:
    return picked.drawable.resize((608, 608))


def _draw_stage_list(current: str, results: list[str]) -> Panel:
    panel = Panel(280)
    for index, (stage, result) in enumerate(zip(_STAGES, results, strict=True)):
        y, is_current = 18 + 56.5 * index, stage == current
        panel.fill_boxes(
            (0, y - 18, 280, y + 18), style.BLUE if is_current else style.LIGHT_GRAY, 1
        )
        text_color = style.WHITE if is_current else style.BLACK
        panel.draw_text((12, y), stage, text_color, anchor="start").draw_text(
            (268, y), result, text_color, anchor="end"
        )
        if index:
            panel.draw_arrow((140, y - 37), (140, y - 20), style.GRAY)
    return panel
