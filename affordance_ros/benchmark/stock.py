"""The papers' pipeline as a user would run it: eager fp32 PyTorch, one crop at a time."""

import cv2
import numpy as np
import open3d as o3d
import torch

from affordance_ros.detect import DEFAULT_MODEL
from affordance_ros.detect.network import load_detr
from affordance_ros.interact.upt import AffordanceUpt
from affordance_ros.orient.posecontrast import PoseContrast, ResNet50
from affordance_ros.pipeline.stages import timed
from affordance_ros.runtime import model_folder
from affordance_ros.runtime.imagenet import IMAGENET_MEAN, IMAGENET_STD
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

SHORT_SIDE_PX, LONG_SIDE_PX = 800, 1333
CROP_PX = 224


def _pixels(image: Array, size: tuple[int, int], device: str) -> torch.Tensor:
    method = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    scaled = cv2.resize(image, size, interpolation=method) / np.float32(255)
    scaled = (scaled - IMAGENET_MEAN) / IMAGENET_STD
    return torch.from_numpy(scaled).permute(2, 0, 1)[None].contiguous().to(device)


class StockDetector:
    """transformers' own forward pass at DETR's default size, with all 100 queries kept."""

    def __init__(self, device: str = "cpu") -> None:
        self._device = device
        self._detr = load_detr(model_folder(DEFAULT_MODEL)).to(device)

    @torch.inference_mode()
    def __call__(self, color: Array) -> Detections:
        height, width = color.shape[:2]
        scale = min(SHORT_SIDE_PX / min(height, width), LONG_SIDE_PX / max(height, width))
        output = self._detr(_pixels(color, (int(width * scale), int(height * scale)), self._device))
        scores, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)
        centres, sizes = (output.pred_boxes[0].cpu() * torch.tensor([width, height] * 2)).split(
            2, 1
        )
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).tolist()
        names = [self._detr.config.id2label[index] for index in classes.tolist()]
        items = tuple(map(Detection, names, scores.tolist(), boxes))
        return Detections(items, output.last_hidden_state[0].cpu().numpy(), np.zeros(2048, "f"))


class StockPipeline:
    """For timing only: apart from DETR, the networks have random weights."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._detect = StockDetector(device)
        self._classifiers = [ResNet50().eval().to(device) for _ in range(4)]
        self._pose = PoseContrast().eval().to(device)
        self._upt = AffordanceUpt().eval().to(device)

    @torch.inference_mode()
    def __call__(self, frame: Frame, ours: Result) -> dict[str, float]:
        """Milliseconds by stage, for the objects that our pipeline found."""
        ms: dict[str, float] = {}
        room, *attributes = self._classifiers
        with timed(ms, "total"):
            with timed(ms, "detect"):
                detections = self._detect(frame.color)
            if frame.depth_m is not None:
                with timed(ms, "segment"):
                    _segment(frame)
            with timed(ms, "room"):
                room(_pixels(frame.color, (CROP_PX, CROP_PX), self._device)).cpu()
            for item in ours.objects:
                x1, y1, x2, y2 = (int(value) for value in item.box)
                with timed(ms, "attributes"):
                    image = frame.color[y1 : y2 + 1, x1 : x2 + 1]
                    crop = _pixels(image, (CROP_PX, CROP_PX), self._device)
                    for classifier in attributes:
                        classifier(crop).cpu()
                with timed(ms, "orient"):
                    self._pose(crop)[0].cpu()
            with timed(ms, "interact"):
                people = sum(i.label == PERSON and i.score >= 0.8 for i in detections.items)
                self._score_pairs(detections, min(max(people, 3), 15), len(ours.objects))
        return ms

    def _score_pairs(self, detections: Detections, people: int, objects: int) -> None:
        """The paper keeps 3 to 15 boxes of each kind, whatever their scores."""
        count = people + min(max(objects, 3), 15)
        pairs = [(a, b) for a in range(people) for b in range(count) if a != b]
        inputs = (
            torch.from_numpy(detections.tokens[:count]),
            torch.zeros(count),
            torch.zeros(count, count, 36),
            torch.from_numpy(detections.scene_feature),
            torch.tensor(pairs),
            torch.zeros(len(pairs)),
        )
        self._upt(*(tensor[None].to(self._device) for tensor in inputs))[0].cpu()


def _segment(frame: Frame) -> None:
    camera = o3d.camera.PinholeCameraIntrinsic(*vars(frame.intrinsics).values())
    image = o3d.geometry.Image(np.nan_to_num(np.asarray(frame.depth_m)))
    cloud = o3d.geometry.PointCloud.create_from_depth_image(image, camera, depth_scale=1.0)
    cloud = cloud.voxel_down_sample(0.005)
    cloud = cloud.select_by_index(cloud.segment_plane(0.01, 3, 200)[1], invert=True)
    cloud.estimate_normals()
    cloud.cluster_dbscan(0.015, 10)
