"""The segment stage."""

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.geometry.planes import as_vector, height_above
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.masks import paint_pixels
from affordance_ros.segment.surfaces import choose_up, find_surfaces, measure_relief
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation


class Segmenter:
    def __call__(
        self, frame: Frame, detections: tuple[Detection, ...], config: Config
    ) -> Segmentation:
        things = [item for item in detections if item.label != PERSON]
        if frame.depth_m is None or frame.intrinsics is None:
            none = np.empty((0, 3), np.float32)
            flat = [Segment(item.box, none, None, None, 0.0, item) for item in things]
            if not detections:
                height, width = frame.color.shape[:2]
                flat = [Segment((0.0, 0.0, width, height), none, None, None, 0.0, None)]
            return Segmentation(tuple(flat), None, None, frame.up)
        grid = make_grid(frame.color, frame.depth_m, frame.intrinsics)
        surfaces = find_surfaces(grid)
        relief = measure_relief(grid, surfaces)
        raised = (relief.height_m > relief.margin_m) & (grid.depth_m < config.max_range_m)
        up = frame.up or choose_up(surfaces, relief, raised)
        _, parts, stats, _ = cv2.connectedComponentsWithStats(raised.view(np.uint8))
        labels = np.zeros_like(parts)
        segments: list[Segment] = []
        for part in np.flatnonzero(stats[1:, 4] > 40)[: config.max_objects] + 1:
            cells = np.nonzero(parts == part)
            points = grid.points(*cells)
            support = surfaces[np.bincount(relief.surface[cells]).argmax()].plane
            if np.ptp(points, axis=0).max() > 0.5 or height_above(support, points).min() > 0.03:
                continue
            x, y, width, height = (stats[part, :4] * float(grid.stride)).tolist()
            box = (x, y, x + width, y + height)
            match = next((item for item in things if box_iou(box, item.box)[0, 0] > 0.5), None)
            segments.append(Segment(box, points, as_vector(points.mean(0)), support, 1.0, match))
            labels[cells] = len(segments)
        return Segmentation(tuple(segments), paint_pixels(labels, grid, frame.depth_m), None, up)
