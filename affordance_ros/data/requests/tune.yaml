# Model-labelled requests for the `tune` frames of scenes/.
# The numbers are the right answers, as indices into the frame's `objects` in truth.json.
apc_shelf/0002:
  names: {a book: [0, 3], the tissues: [1], pipe cleaners: [2], Kleenex: [1], the box: [1]}
  colours: {the red book: [3], the blue box: [1]}
  purposes: {something to read: [0, 3], something to blow my nose with: [1]}
  places: {the book on the right: [3], the thing between the books: [1, 2]}
  absent: [the mug, a toothbrush, the yellow box]
apc_shelf/0007:
  names: {the tissue box: [1], "the children's book": [0]}
  colours: {the red one: [3], the colourful bundle: [2]}
  places: {the left book: [0]}
  absent: [a bottle, the scissors]
cleargrasp/0000:
  names: {the case: [0], a bottle: [1, 2, 3, 4], the diary: [5], the leather notebook: [5], the water bottles: [1, 2, 3, 4], any of the bottles: [1, 2, 3, 4], the glasses case: [0]}
  colours: {the black pouch: [0], the brown thing: [5], a clear bottle: [1, 2, 3, 4], the transparent container: [1, 2, 3, 4], the dark-colored case: [0]}
  places: {the leftmost object: [0], the fallen bottle: [4]}
  absent: [the apple, a mug, the green bottle, the soda can, the stapler]
cleargrasp/0002:
  names: {the apple: [0], the mug: [1], the crystal: [2], a rock: [2], the ceramic cup: [1], fruit: [0], the Granny Smith: [0], the coffee mug: [1], a tumbler: [4, 5, 6, 7], the mug with the spiral on it: [1]}
  colours: {the green apple: [0], the blue box: [3], the teal mug: [1], the clear plastic cup: [4, 5, 6, 7], the yellowish-green fruit: [0]}
  purposes: {something to eat: [0], something to drink tea from: [1, 4], something healthy to eat: [0]}
  places: {the thing next to the apple: [1], the object behind the mug: [2, 3, 4], the mug that sits next to the apple: [1]}
  absent: [the red apple, a banana, something to cut with, the teapot, the wooden spoon]
arc_tote_thin/0000:
  names: {the whisk: [0], the flashlight: [1], scissors: [2], the wine glass: [3]}
  colours: {the blue thing: [1], the pink scissors: [2]}
  purposes: {something to cut paper with: [2], something to beat eggs with: [0]}
  absent: [a hammer, the bowl]
arc_tote_thin_b/0000:
  names: {an egg beater: [0], the torch: [1], pass me the scissors please: [2], the shears: [2], the goblet: [3], the LED flashlight: [1]}
  colours: {the blue flashlight: [1], the pink-handled scissors: [2], the metallic blue object: [1]}
  purposes: {something to cut with: [2], something that gives light: [1], something to open a package with: [2], something to see in the dark: [1]}
  places: {the longest thing: [0]}
  absent: [the knife, a can, something to write with, the pliers, the phone]
arc_tote_dense/0000:
  names: {the pencil holder: [0], toothbrushes: [1], Colgate: [1], the tape: [3], the glove: [4], Irish Spring soap: [5], the socks: [8], aluminium foil: [9], measuring spoons: [10], the deodorant: [7], the roll of duct tape: [3], the pack of toothbrushes: [1], Reynolds Wrap: [9]}
  colours: {the black glove: [4], the blue flashlight: [2], the green box: [5]}
  purposes: {something to brush my teeth with: [1], something to wear: [4, 8], something to tape a box shut: [3]}
  absent: [the banana, a computer mouse, the hammer]
hggd_flat/0000:
  names: {toothpaste: [0, 1], the scissors: [2], Pantene: [3], the strawberry: [4], the elephant: [5], the camel: [6], the screwdriver: [9], hair conditioner: [3], a toy animal: [5, 6], Darlie: [0, 1], the tube of toothpaste: [1], the berry: [4], the elephant figurine: [5], the animal toy: [5, 6]}
  colours: {the gold tube: [3], the red fruit: [4], the brown animal: [6], a blue bolt: [7, 8], the scissors with orange handles: [2], the gray animal: [5]}
  purposes: {something to cut with: [2], something to tighten a screw: [9], something for washing my hair: [3], something sweet: [4], a cutting tool: [2]}
  places: {the tube closest to the box: [1], the biggest object: [0]}
  absent: [the mug, a banana, the giraffe, something to drink from, the drill, the pear, the tennis ball]
rng_stack/0000:
  names: {the cup: [0], sugar: [1], Pringles: [3], the lemon: [4], the bar of soap: [5], potato chips: [3], the can: [3], the Pringles tube: [3], the citrus fruit: [4], the snack: [3], the Domino box: [1]}
  colours: {the orange cup: [0], the yellow box: [1], the white box: [2], the pink thing: [5], the red can: [3], the yellow fruit: [4], the pink soap: [5]}
  purposes: {something to wash my hands with: [5], something salty: [3]}
  places: {the box on the left: [1], the smaller box: [2], the thing to the right of the Pringles can: [4]}
  absent: [the apple, a spoon, the blue cup, something to drink from, the banana, the mustard]
kpick_packed/0000:
  absent: [a bottle, the red box, an apple]
mallet_floor/0000:
  names: {the mallet: [0], hammer: [0], the wooden hammer: [0]}
  purposes: {something to pound with: [0]}
  absent: [the screwdriver, a cup]
d405_dishes/0000:
  names: {a bowl: [0, 1, 2, 3], the plate: [1], one of the bowls: [0, 1, 2, 3], the dishes: [0, 1, 2, 3]}
  colours: {the white bowl: [0], a black bowl: [2, 3], the beige dish: [1], the light-colored bowl: [0, 1], a dark bowl: [2, 3]}
  purposes: {something to put soup in: [0, 1, 2, 3]}
  places: {the smaller black bowl: [3], the bigger of the black bowls: [2], the leftmost bowl: [0]}
  absent: [the fork, a red bowl, the bottle]
d405_cafe_table/0000:
  names: {the packet: [0, 1], tissues: [1]}
  colours: {the orange packet: [0]}
  absent: [a mug, the banana]
hots_mixed/0000:
  names: {a book: [0, 1, 2], juice: [3, 4, 5], a paper cup: [6, 7], the bowl: [8, 9], the spoon: [11], a plate: [9, 10], orange juice: [4], the textbook: [0, 1, 2], the books: [0, 1, 2], the juice box: [3, 4, 5], a disposable cup: [6, 7], the teaspoon: [11], the utensil: [11], the book titled Cognition: [0]}
  colours: {the yellow book: [2], the blue book: [1], the white book: [0], the green carton: [3], the pink carton: [5], the black cup: [6], the red and white cup: [7], the dark blue book: [1], the orange juice carton: [4], the spoon with the black handle: [11]}
  purposes: {something to stir with: [11], something to drink from: [6, 7], something to eat soup with: [11], something to read: [0, 1, 2], an object that can be used for scooping: [11], something to quench my thirst: [3, 4, 5], the thing you drink from: [6, 7]}
  places: {the nearest book: [2], the book at the back: [0], the cup nearest the bowl: [6], the bigger plate: [10], the middle book: [1], the carton behind the bowl: [5], the rightmost juice: [5], the plate next to the spoon: [10], the second carton from the left: [4], the cup in front: [7], the largest plate: [10], the book closest to me: [2], the utensil lying next to the plate: [11]}
  absent: [the fork, an apple, the red book, a laptop, something to cut with, the scissors, the Coke, the mouse]
hots_mixed/0003:
  names: {the plate: [0], the lemon: [1], an apple: [2, 8], Pepsi: [4], the banana: [5], the pear: [6], the bowl: [7], the orange: [10], a knife: [11], Coca-Cola: [9], a soda: [3, 4, 9], a citrus fruit: [1, 10], the can: [3, 4, 9], the apple: [2, 8], the Coke: [9], the bananas: [5], a piece of fruit: [1, 2, 5, 6, 8, 10], the butter knife: [11], a soft drink: [3, 4, 9]}
  colours: {the red can: [9], the blue can: [4], the purple can: [3], the green fruit: [6], the white bowl: [7], the yellow banana: [5], the blue soda can: [4], the red apple: [2, 8], the orange fruit: [10], the metal knife: [11]}
  purposes: {something to cut with: [11], something to drink: [3, 4, 9], I am hungry: [1, 2, 5, 6, 8, 10], something that can hold water: [7], a healthy snack: [1, 2, 5, 6, 8, 10], something to slice bread with: [11], something to put cereal in: [7]}
  places: {the closest can: [9], the rightmost can: [4], the apple next to the red can: [8], the fruit closest to the bowl: [6, 10], the apple that is farther away: [2], the can left of the Pepsi: [3, 9], the fruit between the banana and the bowl: [6], the last can on the right: [4], the nearest apple: [8], the can at the front: [9]}
  absent: [the mug, a strawberry, the green can, a book, something to write with, the grapes, the water bottle, the blue bowl, the keyboard]
hots_office/0000:
  names: {Pringles: [0, 1], the notebook: [2], the book: [2, 3], the bowl: [4], the pen: [5], a mouse: [6, 7], a ballpoint: [5], the mouse: [6, 7], the biro: [5], the notepad: [2], the cereal bowl: [4], the chips: [0, 1]}
  colours: {the yellow notebook: [2], the white book: [3], the pink can: [1], the blue pen: [5], the white ceramic bowl: [4], the pen with a blue barrel: [5]}
  purposes: {something to write with: [5], something to put nuts in: [4], something to write on: [2], something to move the cursor: [6, 7], something to take notes with: [5]}
  places: {the mouse next to the keyboard: [6], the mouse on the right: [7], the chips can closest to the bowl: [1], the far can: [0], the book behind the bowl: [2, 3], the mouse closest to the keyboard: [6]}
  absent: [the banana, a mug, scissors, the green book, the stapler, the headphones, the orange]
functo_azure/0000:
  names: {the kettle: [1], the bowl: [0], the teapot: [1], the tea kettle: [1], the mixing bowl: [0]}
  colours: {the red bowl: [0], the pink one: [1], the red plastic bowl: [0], the kettle with a gray handle: [1]}
  purposes: {something to pour from: [1], something to boil water in: [1]}
  places: {the thing to the left of the kettle: [0]}
  absent: [the mug, a plate, the blue bowl]
functo_azure/0001:
  names: {the mug: [0], the cup with the smiley face: [0], bowl: [1], the coffee: [0], the smiley mug: [0], the cup with a handle: [0]}
  colours: {the yellow cup: [0], the red thing: [1]}
  purposes: {something to drink from: [0]}
  places: {the smaller one: [0], the one on the right: [1], the mug to the left of the bowl: [0]}
  absent: [the kettle, the red mug, a spoon, the mug with a cat on it, the wooden bowl]
