"""The explorers of lesson 11."""

import numpy as np

from yad2k_utils.algorithm import cell_size, iou
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Chart,
    Choice,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    Slider,
    Steps,
    Table,
    scenes,
    style,
)
from yad2k_utils.teaching.lessons.beyond.costs import Costs, load_costs
from yad2k_utils.teaching.lessons.beyond.exercises import ROI_POOL
from yad2k_utils.teaching.lessons.beyond.figures import draw_proposals
from yad2k_utils.teaching.lessons.beyond.proposals import (
    NETWORK,
    SEARCH,
    ImageProposals,
    load_proposals,
)
from yad2k_utils.teaching.lessons.beyond.selective_search import MAX_PROPOSALS

_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 1000, 1500, MAX_PROPOSALS)
_GRID = (19, 19)


def create_proposal_explorer(
    images: dict[str, ImageProposals] | None = None, costs: Costs | None = None
) -> Explorer:
    """Show recall and CPU time against the number of proposals. The defaults are stored."""
    images = load_proposals() if images is None else images
    costs = costs or load_costs()
    ranks = {
        method: np.concatenate([_rank_first_matches(result, method) for result in images.values()])
        for method in (SEARCH, NETWORK)
    }
    counts = np.unique(np.geomspace(1, MAX_PROPOSALS, 120).round())
    curves = {method: (rank <= counts[:, None]).mean(axis=1) for method, rank in ranks.items()}

    def draw(count: int, method: str, name: str) -> Picture:
        result, is_matched = images[name], ranks[method] <= count
        canvas = Canvas(result.image, width=500, height=284, title=method)
        draw_proposals(canvas, result.proposals[method][:count], result.gt_boxes)
        chart = Chart(
            (0, 1),
            (1, 3000),
            "Recall",
            "Proposals",
            log_y=True,
            legend=True,
            width=385,
            height=205,
            title=f"Over all {len(images)} images",
        )
        chart.draw_curve(curves[SEARCH], counts, style.BLUE, "Search", dashed=True)
        chart.draw_curve(curves[NETWORK], counts, style.GREEN, "Network")
        chart.draw_hline(count, style.GRAY).draw_points(
            (is_matched.mean(), count), style.PREDICTION
        )
        latencies = costs.compute_latencies(count, count)
        designs = ("R-CNN", "Fast R-CNN") if method == SEARCH else ("Faster R-CNN", "YOLO")
        seconds = {design: latencies[design] for design in designs}
        max_latency = costs.compute_latencies(MAX_PROPOSALS, MAX_PROPOSALS)[designs[0]]
        return Picture(
            canvas,
            [
                chart,
                Bars(seconds, max_latency, width=385, height=56, title="CPU seconds per image"),
            ],
            alt="Proposals on an image, their recall, and the time that they cost.",
            caption=f"Up to {count:,} per image match {is_matched.sum()} of all {len(is_matched)} "
            f"ground-truth boxes: recall {is_matched.mean():.2f}.\n"
            + ", ".join(f"{design} takes {value:.2f} s" for design, value in seconds.items())
            + ".",
        )

    return Explorer(
        draw,
        count=Steps("Proposals", _COUNTS, 300),
        method=Choice("Proposed by", [SEARCH, NETWORK]),
        name=Choice("Image", list(images), "road1" if "road1" in images else None),
    )


def create_pooling_explorer(roi_pool: Function | None = None) -> Explorer:
    """Pool any region of one real map: the course model's highest objectness in each cell."""
    pool = ROI_POOL.select_implementation(roi_pool)
    features = scenes.decode_prediction()[0].reshape(*_GRID, -1).max(axis=-1)
    cell = np.tile(cell_size(scenes.get_image_shape(), _GRID), 2)

    def draw(region: Array, size: int) -> Picture:
        box = region.round().astype(int)
        pooled = np.asarray(pool(features, box, size), np.float64).reshape(size, size)
        canvas = Canvas(scenes.get_image(), height=285, title="The map, and the region's bins")
        canvas.draw_grid(*_GRID, opacity=0.2).fill_cells(features, style.PINK)
        canvas.draw_grid(size, size, style.YELLOW, extent=box * cell, opacity=1).draw_boxes(
            box * cell
        )
        canvas.add_handle("region", box, unit=cell * (0, 0, 1, 1))
        canvas.add_cell_tooltips(*_GRID, lambda *index: f"Cell {index}: {features[index]:.2f}")
        table = Table(
            pooled, intensities=pooled, color=style.PINK, number_format=".1f", title="Pooled"
        )
        column_count, row_count = box[2:] - box[:2]
        return Picture(
            canvas,
            table,
            alt="A region of the road image's grid, and its pooled values.",
            caption=f"{column_count} × {row_count} cells are pooled to {size} × {size}.",
        )

    return Explorer(
        draw,
        uses=pool,
        region=DraggableBox("region", (11, 10, 19, 14), (0, 0, *_GRID[::-1]), min_size=(1, 1)),
        size=Slider("Output size", 1, 7, 4),
    )


def _rank_first_matches(result: ImageProposals, method: str) -> Array:
    """Return the (M,) 1-based rank of each ground-truth box's first match, or infinity."""
    matches = iou(result.proposals[method], result.gt_boxes) >= 0.5
    return np.where(matches.any(axis=0), matches.argmax(axis=0) + 1, np.inf)
