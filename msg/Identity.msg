# What an object is and what it is for.

Scored name
Affordance affordance
Scored shape
Scored texture
Scored category
Scored[] traits  # probabilities of traits such as "open" or "handle_thick"
