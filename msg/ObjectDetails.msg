# More of the ObjectAffordance that has this id.

uint32 id
Use[] uses      # every use that applies, best first
bool estimated  # it and its grasps are placed from its outline, as glass is, and not measured
bool suction    # its grasps are for a cup: the origin is the lip's middle, the width its diameter
