"""Moving an object's axes into another frame."""

from dataclasses import replace

from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import matrix_from_xyzw, xyzw_from_matrix
from affordance_ros.types.basic import Array
from affordance_ros.types.pose import Orientation


def rotate_orientation(orientation: Orientation, new_from_old: Array) -> Orientation:
    up, front, xyzw = orientation.up, orientation.front, orientation.orientation_xyzw
    return replace(
        orientation,
        up=up and as_vector(new_from_old @ up),
        front=front and as_vector(new_from_old @ front),
        orientation_xyzw=xyzw and xyzw_from_matrix(new_from_old @ matrix_from_xyzw(xyzw)),
    )
