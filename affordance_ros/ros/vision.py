"""Objects as vision_msgs has them. Imported only where that package is installed."""

from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from affordance_ros.camera.headers import Message
from affordance_ros.files.messages import geometry_message
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import bounds_pose


def detections_message(joined: Message, answer: Answer) -> Detection3DArray:
    header = joined.header
    message = Detection3DArray(header=header)
    for item in answer.finished.objects:
        if bounds := item.grasps.bounds:
            guess = ObjectHypothesisWithPose()
            guess.hypothesis.class_id = item.identity.name.label
            guess.hypothesis.score = float(item.identity.name.score)
            detection = Detection3D(header=header, id=str(item.id), results=[guess])
            detection.bbox.center = guess.pose.pose = bounds_pose(bounds)
            detection.bbox.size = geometry_message("Vector3", bounds.size_m, message_type)
            message.detections.append(detection)
    return message
