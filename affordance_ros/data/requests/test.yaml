# Model-labelled requests for the `test` frames of scenes/, written before anything was tuned.
# The numbers are the right answers, as indices into the frame's `objects` in truth.json.
zerograsp_table/0000:
  names: {the mug: [1], hand me the spray bottle: [4], green tea: [0], the juice box: [3], wet wipes: [6], a roll of tape: [7], cup: [1], bottle: [0, 2, 4]}
  colours: {the green bottle: [0], the blue cup: [1], the light blue bottle: [4]}
  purposes: {something to drink from: [0, 1, 3], something to spray with: [4]}
  places: {the leftmost bottle: [0], the bottle nearest the wipes: [4], the thing to the left of the mug: [0, 7]}
  absent: [the banana, a hammer, the red mug, something to cut with]
zerograsp_table/0002:
  names: {mustard: [0], the computer mouse: [2], the honey: [1], "French's": [0], mouse: [2]}
  colours: {the yellow bottle: [0], the dark bottle: [1]}
  purposes: {something to put on a hot dog: [0], something to control the computer with: [2]}
  places: {the bottle that is lying down: [1], the bottle in front of the mustard: [1], the upright bottle: [0]}
  absent: [the mug, scissors, the keyboard]
zerograsp_carton/0000:
  names: {the bag of chips: [0], mayo: [3], the tape measure: [4], the can: [1], "could you pass me the mayonnaise, please?": [3], a snack: [0]}
  colours: {the green bottle: [2], the white bottle: [3], the black thing: [4]}
  purposes: {something to measure with: [4], something to drink: [2]}
  places: {the bigger bottle: [2], the bottle next to the tape measure: [3]}
  absent: [the game controller, an apple, something to write with]
zerograsp_carton/0001:
  names: {the gamepad: [2], shrimp chips: [0], the tin: [1], measuring tape: [4], the mayonnaise bottle: [3], game controller: [2]}
  colours: {the red bag: [0], the bottle with the blue cap: [3]}
  purposes: {something to play video games with: [2], something to eat: [0, 1, 3]}
  places: {the object between the chips and the controller: [1], the thing to the right of the can: [2, 3]}
  absent: [the green bottle, a screwdriver, the phone]
dexnet_phoxi_bin/0000:
  names: {Q-tips: [0], the glue: [4], the clamp: [6], Neosporin: [5], the tape dispenser: [3], cotton swabs: [0]}
  colours: {the green thing: [2], the yellow bottle: [7], the red tape dispenser: [3]}
  purposes: {something to glue with: [4]}
  places: {the largest box: [0], the leftmost object: [2]}
  absent: [a mug, the banana, a shoe]
dexnet_phoxi_bin/0002:
  names: {the ointment: [0], Gorilla glue: [1], the spring clamp: [4], the pipe fitting: [7], the toy gun: [5]}
  colours: {the yellow bottle: [3], the green toy: [2], the orange box: [0], the black clamp: [4]}
  purposes: {something to clamp two boards together: [4]}
  places: {the leftmost box: [0]}
  absent: [the bowl, a computer mouse, something to drink from]
dexnet_primesense/0000:
  names: {the flashlight: [0], the shark: [3], the clamp: [4], a spice jar: [1, 2], torch: [0]}
  colours: {the jar with the red lid: [1], the black flashlight: [0]}
  purposes: {something to see in the dark: [0], something to play with: [3]}
  places: {the jar closest to the shark: [2], the jar on the right: [1]}
  absent: [the banana, a spoon, the cup]
dexnet_primesense/0001:
  names: {give me the banana: [0], the box: [3], the clamp: [4], the flashlight: [5], the toy shark: [6]}
  colours: {the yellow box: [3], the green ball: [1], the brown thing: [2], the yellow fruit: [0]}
  purposes: {something to eat: [0, 1]}
  places: {the thing on the flashlight: [6]}
  absent: [the bottle, a book, the red apple]
okrobot_desk/0000:
  names: {the mustard bottle: [0], the soup can: [1], the mouse: [2], the bowl: [3], "Rubik's cube": [4], "Campbell's": [1]}
  colours: {the green bowl: [3], the yellow bottle: [0], the black mouse: [2]}
  purposes: {something to put cereal in: [3], something to squeeze: [0]}
  places: {the thing between the mustard and the bowl: [1, 2], the can behind the mouse: [1]}
  absent: [the mug, a knife, the blue bowl]
thinkgrasp_topdown/0000:
  names: {the sugar: [0], Cheez-It: [6], the mug: [1, 4, 5], the box of crackers: [6], the bowl: [1, 4], Domino sugar box: [0], the deodorant: [2]}
  colours: {the brown mug: [5], the white cup: [1], the red box: [6]}
  purposes: {something to drink coffee from: [1, 4, 5], something to pour water into: [1, 4, 5]}
  places: {the leftmost cup: [5], the box next to the brown mug: [6]}
  absent: [a fork, the lemon, something to hammer a nail with]
thinkgrasp_topdown/0001:
  names: {chewing gum: [1], the box: [0], Doublemint: [1]}
  colours: {the green jar: [1], the red box: [0]}
  places: {the object closest to the box: [1]}
  absent: [the sponge, a pen, the blue box]
tum_desk/0000:
  names: {a Coke: [0, 4], the mouse: [1], the coffee mug: [2], duct tape: [3], the book: [5], the juice carton: [6], soda can: [0, 4]}
  colours: {the white mug: [2], the red can: [0, 4], the grey tape: [3]}
  purposes: {something to read: [5], something to pour coffee into: [2], something to stick things together: [3]}
  places: {the can on the left: [0], the farthest can: [4], the nearest can: [0], the thing between the mouse and the tape: [2]}
  absent: [the banana, a bowl, the drill]
battery_cables/0000:
  names: {the cable: [0]}
  absent: [the mug, an orange]
