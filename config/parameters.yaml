# affordance up --params-file config/parameters.yaml. docs/nodes.md lists every parameter.
/**:
  ros__parameters:
    camera: realsense
    hand: franka
    task: move
    target_frame: base_link
    workspace: "-0.8 -0.8 -0.05 0.8 0.8 0.6"
