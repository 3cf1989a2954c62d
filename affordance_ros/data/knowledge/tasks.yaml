# Where to hold an object for each task. docs/grasps.md explains the keys.
version: 1

handle_above: 0.4

# Objects with these traits get no grasp; the trait is the reason code.
never: {fixture: 0.5}

# The kind of handle that an object's name suggests, by trait. Where it lies is seen.
handles:
  handle_thick: thick_end
  handle_thin: narrow_end
  handle_loop: wide_end
  handle_side: side
  handle_pistol: waist

rules:
  central_slices: {spills: true, part: body, slices: central, from_side: true}
  wall: {spills: true, part: wall}
  container_handle: {spills: true, handle: side, part: handle, slices: central, from_side: true}
  any_side: {spills: true, slices: central, from_side: true}
  not_by_the_blade: {spills: false, handle: thick_end, part: handle}
  dense_slices: {spills: false, slices: dense, leave_working_end: true}
  any_slice: {spills: false, leave_working_end: true}
  tool_handle: {spills: false, part: handle}
  plain_body: {spills: false, handle: none, slices: dense, leave_working_end: true}
  plain_any_slice: {spills: false, handle: none, leave_working_end: true}
  working_end: {spills: false, part: working_end, leave_handle: true}
  body_not_handle: {spills: false, part: body, leave_handle: true}
  end_of_handle: {spills: false, leave_handle: true}
  side_not_handle: {spills: true, part: body, slices: central, from_side: true, leave_handle: true}
  wall_not_handle: {spills: true, part: wall, leave_handle: true}

# The first rule that fits the object and leaves a grasp decides.
tasks:
  move:
    states: [free]
    rules: [central_slices, wall, container_handle, any_side, not_by_the_blade, dense_slices,
            any_slice, working_end]
  use:
    states: [free]
    rules: [container_handle, central_slices, wall, tool_handle, plain_body, plain_any_slice]
  handover:
    states: [free]
    rules: [side_not_handle, wall_not_handle, working_end, body_not_handle, end_of_handle]
  receive:
    states: [free, held]
    rules: [central_slices, container_handle, wall, dense_slices, any_slice, working_end]

# By affordance and task, in place of the task's rules. A brush is never taken by its bristles.
grips:
  brush:
    move: [{slices: dense, leave_working_end: true}, {leave_working_end: true}]
    receive: [{leave_working_end: true}]
    handover: [{part: body, leave_handle: true, leave_working_end: true},
               {leave_handle: true, leave_working_end: true}]
