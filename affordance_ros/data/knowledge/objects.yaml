# What the package knows of objects. Every entry is model-labelled.
# To add to it, write a file of the same form and run `affordance teach`.
version: 1

affordances: [eat, contain, hand_over, brush, squeeze, clean, wear]

habitats:
  contain: {trait: open, max_tilt_deg: 45, needs: its opening must face up}
  eat: {trait: open, max_tilt_deg: 45, needs: its opening must face up}

rooms:
  bathroom: {}
  bedroom: {}
  play_room: {words: [children's playroom, kindergarten classroom]}
  closet: {words: [walk-in closet, rack of clothes]}
  kitchen: {}
  living_room: {}
  office: {words: [home office]}

objects:
  # Open containers
  mug:
    {affordances: [contain], shape: cylinder, texture: smooth, category: container,
     length_m: 0.11, rooms: [kitchen, office, living_room],
     traits: [open, handle_side, has_up, has_front],
     words: [coffee mug, ceramic mug with a handle], labels: [coffee_mug, cup]}
  cup:
    {affordances: [contain], shape: cylinder, texture: smooth, category: container,
     length_m: 0.1, rooms: [kitchen, office, living_room, bathroom], traits: [open, has_up],
     words: [paper cup, plastic cup, teacup], labels: [food_cup, cup]}
  drinking_glass:
    {affordances: [contain], shape: cylinder, texture: glass, category: container,
     length_m: 0.12, rooms: [kitchen, living_room, bathroom], traits: [open, has_up],
     words: [glass tumbler], labels: [cup]}
  wine_glass:
    {affordances: [contain], shape: irregular, texture: glass, category: container,
     length_m: 0.19, rooms: [kitchen, living_room], traits: [open, has_up],
     labels: [wine glass]}
  bowl:
    {affordances: [contain], shape: round, texture: smooth, category: container,
     length_m: 0.16, rooms: [kitchen, living_room], traits: [open, has_up],
     words: [empty bowl, bowl of food], labels: [bowl]}
  pot:
    {affordances: [contain], shape: cylinder, texture: smooth, category: container,
     length_m: 0.2, rooms: [kitchen], traits: [open, has_up],
     words: [cooking pot, empty clay pot]}
  flower_pot:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.13, rooms: [living_room, office], traits: [open, has_up],
     words: [plastic flower pot]}
  pan:
    {affordances: [contain], shape: round, texture: aluminium, category: container,
     length_m: 0.38, rooms: [kitchen], traits: [open, handle_side, has_up, has_front],
     words: [frying pan, saucepan]}
  pitcher:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.22, rooms: [kitchen], traits: [open, handle_side, has_up, has_front],
     words: [jug, measuring jug]}
  kettle:
    {affordances: [contain], shape: irregular, texture: aluminium, category: container,
     length_m: 0.23, rooms: [kitchen, office], traits: [open, handle_side, has_up, has_front],
     words: [teapot]}
  plate:
    {affordances: [contain], shape: round, texture: smooth, category: container,
     length_m: 0.24, rooms: [kitchen], traits: [open, has_up],
     words: [dinner plate]}
  vase:
    {affordances: [contain], shape: cylinder, texture: glass, category: container,
     length_m: 0.22, rooms: [living_room, bedroom], traits: [open, has_up],
     labels: [vase]}
  utensil_holder:
    {affordances: [contain], shape: cylinder, texture: smooth, category: container,
     length_m: 0.15, rooms: [kitchen, office], traits: [open, has_up],
     words: [pen holder]}
  basket:
    {affordances: [contain], shape: box, texture: coarse, category: container,
     length_m: 0.32, rooms: [living_room, closet, play_room], traits: [open, has_up]}
  bucket:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.3, rooms: [bathroom, kitchen], traits: [open, has_up]}
  food_container:
    {affordances: [contain], shape: box, texture: plastic, category: container,
     length_m: 0.2, rooms: [kitchen, office], traits: [open, has_up],
     words: [plastic storage tub]}
  tray:
    {affordances: [contain], shape: box, texture: plastic, category: container,
     length_m: 0.35, rooms: [kitchen, office], traits: [open, has_up],
     words: [serving tray]}
  storage_bin:
    {affordances: [contain], shape: box, texture: plastic, category: container,
     length_m: 0.35, rooms: [closet, office, play_room], traits: [open, has_up],
     words: [open plastic crate, empty open cardboard box]}
  watering_can:
    {affordances: [contain], shape: irregular, texture: plastic, category: container,
     length_m: 0.35, rooms: [living_room, closet], traits: [open, handle_side, has_up, has_front]}
  # Closed containers
  bottle:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.22, rooms: [kitchen, office, living_room], traits: [has_up],
     words: [plastic bottle, glass bottle, water bottle], labels: [water_bottle, bottle]}
  jar:
    {affordances: [contain], shape: cylinder, texture: glass, category: container,
     length_m: 0.12, rooms: [kitchen], traits: [has_up],
     words: [jar with a lid], labels: [food_jar]}
  spice_jar:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.1, rooms: [kitchen], traits: [has_up],
     words: [small spice shaker with a cap], labels: [bottle]}
  can:
    {affordances: [contain], shape: cylinder, texture: aluminium, category: container,
     length_m: 0.12, rooms: [kitchen], traits: [has_up],
     words: [tin can of food, can of meat, coffee can], labels: [food_can]}
  soda_can:
    {affordances: [contain], shape: cylinder, texture: aluminium, category: container,
     length_m: 0.12, rooms: [kitchen, office, living_room], traits: [has_up],
     words: [drink can]}
  box:
    {affordances: [contain], shape: box, texture: cardboard, category: container,
     length_m: 0.17, rooms: [kitchen, office, closet, play_room], traits: [has_up],
     words: [cardboard box, small product box, box of food, box of medicine],
     labels: [food_box]}
  cereal_box:
    {affordances: [contain], shape: box, texture: cardboard, category: container,
     length_m: 0.27, rooms: [kitchen], traits: [has_up],
     words: [box of crackers]}
  carton:
    {affordances: [contain], shape: box, texture: cardboard, category: container,
     length_m: 0.21, rooms: [kitchen], traits: [has_up],
     words: [milk carton, juice carton, yoghurt carton],
     labels: [juice_pack, milk_pack, oat_milk_pack, oatghurt_pack, sour_milk_pack,
              soy_milk_pack, soyghurt_pack, yoghurt_pack]}
  tub:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.11, rooms: [kitchen], traits: [has_up],
     words: [sealed tub of sour cream, yoghurt pot], labels: [sour_cream_pack]}
  pill_bottle:
    {affordances: [contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.09, rooms: [bathroom, bedroom], traits: [has_up],
     words: [medicine bottle], labels: [bottle]}
  thermos:
    {affordances: [contain], shape: cylinder, texture: aluminium, category: container,
     length_m: 0.24, rooms: [kitchen, office], traits: [has_up],
     words: [vacuum flask]}
  ball_tube:
    {affordances: [contain, hand_over], shape: cylinder, texture: plastic, category: container,
     length_m: 0.22, rooms: [play_room, closet],
     words: [tube of tennis balls]}
  candy_dispenser:
    {affordances: [contain, hand_over], shape: long, texture: plastic, category: container,
     length_m: 0.11, rooms: [play_room],
     words: [pez dispenser]}
  glasses_case:
    {affordances: [contain, hand_over], shape: box, texture: smooth, category: container,
     length_m: 0.16, rooms: [bedroom, office]}
  round_case:
    {affordances: [contain, hand_over], shape: round, texture: plastic, category: container,
     length_m: 0.09, rooms: [bedroom, office],
     words: [small round zipped case]}
  pouch:
    {affordances: [contain, hand_over], shape: irregular, texture: fabric, category: container,
     length_m: 0.18, rooms: [bedroom, office, closet],
     words: [pencil case], labels: [food_bag, instant_noodles]}
  nail_polish:
    {affordances: [contain, hand_over], shape: cylinder, texture: glass, category: personal,
     length_m: 0.07, rooms: [bathroom, bedroom], traits: [has_up],
     words: [bottle of nail polish]}
  bag:
    {affordances: [contain], shape: irregular, texture: fabric, category: container,
     length_m: 0.38, rooms: [closet, bedroom, office], traits: [has_up],
     words: [handbag, backpack], labels: [handbag, backpack]}
  suitcase:
    {affordances: [contain], shape: box, texture: fabric, category: container,
     length_m: 0.6, rooms: [closet, bedroom],
     labels: [suitcase]}
  snack_bag:
    {affordances: [contain, eat], shape: irregular, texture: plastic, category: container,
     length_m: 0.18, rooms: [kitchen, office],
     words: [bag of potato chips, sealed packet of snacks]}
  snack_tube:
    {affordances: [contain], shape: cylinder, texture: cardboard, category: container,
     length_m: 0.22, rooms: [kitchen, living_room], traits: [has_up],
     words: [pringles can, tube of potato chips]}
  tissue_box:
    {affordances: [contain, clean], shape: box, texture: cardboard, category: container,
     length_m: 0.2, rooms: [bathroom, bedroom, office], traits: [has_up],
     words: [box of tissues, pack of paper tissues], labels: [kleenex]}
  # Food
  apple:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.08, rooms: [kitchen],
     words: [red apple, green apple], labels: [apple]}
  banana:
    {affordances: [eat], shape: long, texture: smooth, category: food,
     length_m: 0.19, rooms: [kitchen],
     labels: [banana]}
  bell_pepper:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.1, rooms: [kitchen]}
  bread:
    {affordances: [eat], shape: irregular, texture: coarse, category: food,
     length_m: 0.16, rooms: [kitchen],
     words: [bread roll]}
  broccoli:
    {affordances: [eat], shape: irregular, texture: coarse, category: food,
     length_m: 0.14, rooms: [kitchen],
     labels: [greens, broccoli]}
  cake:
    {affordances: [eat], shape: irregular, texture: coarse, category: food,
     length_m: 0.18, rooms: [kitchen, living_room],
     labels: [cake]}
  candy_bar:
    {affordances: [eat], shape: long, texture: plastic, category: food,
     length_m: 0.14, rooms: [kitchen, office],
     words: [wrapped chocolate bar]}
  carrot:
    {affordances: [eat], shape: long, texture: coarse, category: food,
     length_m: 0.18, rooms: [kitchen],
     labels: [carrot]}
  corn:
    {affordances: [eat], shape: long, texture: coarse, category: food,
     length_m: 0.19, rooms: [kitchen],
     words: [corn on the cob]}
  donut:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.09, rooms: [kitchen, office],
     labels: [donut]}
  egg:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.06, rooms: [kitchen]}
  grapes:
    {affordances: [eat], shape: irregular, texture: smooth, category: food,
     length_m: 0.16, rooms: [kitchen],
     words: [bunch of grapes]}
  hot_dog:
    {affordances: [eat], shape: long, texture: coarse, category: food,
     length_m: 0.17, rooms: [kitchen],
     labels: [hot dog]}
  kiwi:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.065, rooms: [kitchen],
     words: [whole kiwi fruit]}
  lemon:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.075, rooms: [kitchen]}
  lime:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.06, rooms: [kitchen],
     words: [lime fruit]}
  lollipop:
    {affordances: [eat], shape: long, texture: smooth, category: food,
     length_m: 0.13, rooms: [kitchen, play_room]}
  mango:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.12, rooms: [kitchen]}
  mushroom:
    {affordances: [eat], shape: irregular, texture: smooth, category: food,
     length_m: 0.06, rooms: [kitchen]}
  onion:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.08, rooms: [kitchen],
     words: [bulb of garlic], labels: [garlic]}
  orange:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.08, rooms: [kitchen],
     words: [orange fruit, tangerine], labels: [orange]}
  peach:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.07, rooms: [kitchen]}
  pear:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.1, rooms: [kitchen]}
  pizza:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.28, rooms: [kitchen, living_room],
     labels: [pizza]}
  plum:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.06, rooms: [kitchen],
     words: [plum fruit]}
  potato:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.1, rooms: [kitchen]}
  sandwich:
    {affordances: [eat], shape: irregular, texture: coarse, category: food,
     length_m: 0.14, rooms: [kitchen, office],
     labels: [sandwich]}
  strawberry:
    {affordances: [eat], shape: round, texture: coarse, category: food,
     length_m: 0.045, rooms: [kitchen]}
  tomato:
    {affordances: [eat], shape: round, texture: smooth, category: food,
     length_m: 0.07, rooms: [kitchen]}
  zucchini:
    {affordances: [eat], shape: long, texture: smooth, category: food,
     length_m: 0.2, rooms: [kitchen],
     words: [cucumber]}
  # Brushing, squeezing and cleaning
  toothbrush:
    {affordances: [brush], shape: long, texture: plastic, category: personal,
     length_m: 0.19, rooms: [bathroom], traits: [handle_thin, has_front],
     labels: [toothbrush]}
  hairbrush:
    {affordances: [brush], shape: long, texture: plastic, category: personal,
     length_m: 0.22, rooms: [bathroom, bedroom], traits: [handle_thin, has_front],
     words: [hair brush]}
  comb:
    {affordances: [brush], shape: long, texture: plastic, category: personal,
     length_m: 0.17, rooms: [bathroom, bedroom],
     words: [hair comb]}
  dish_brush:
    {affordances: [brush, clean], shape: long, texture: plastic, category: utensils,
     length_m: 0.25, rooms: [kitchen], traits: [handle_thin, has_front],
     words: [scrubbing brush]}
  paintbrush:
    {affordances: [brush], shape: long, texture: coarse, category: utensils,
     length_m: 0.22, rooms: [play_room, office], traits: [handle_thin, has_front]}
  toothpaste:
    {affordances: [squeeze], shape: long, texture: plastic, category: personal,
     length_m: 0.17, rooms: [bathroom],
     words: [tube of toothpaste]}
  lotion_tube:
    {affordances: [squeeze], shape: long, texture: plastic, category: personal,
     length_m: 0.14, rooms: [bathroom, bedroom],
     words: [squeeze tube of hand cream]}
  lotion_bottle:
    {affordances: [squeeze, contain], shape: cylinder, texture: plastic, category: personal,
     length_m: 0.17, rooms: [bathroom, bedroom], traits: [has_up],
     words: [bottle of body lotion], labels: [bottle]}
  shampoo:
    {affordances: [squeeze, clean], shape: cylinder, texture: plastic, category: personal,
     length_m: 0.2, rooms: [bathroom], traits: [has_up],
     words: [shampoo bottle], labels: [bottle]}
  glue_bottle:
    {affordances: [squeeze], shape: cylinder, texture: plastic, category: miscellaneous,
     length_m: 0.13, rooms: [office, play_room], traits: [has_up],
     words: [bottle of white glue], labels: [bottle]}
  paint_bottle:
    {affordances: [squeeze, contain], shape: cylinder, texture: plastic, category: miscellaneous,
     length_m: 0.11, rooms: [play_room, office], traits: [has_up],
     words: [small bottle of craft paint], labels: [bottle]}
  sauce_bottle:
    {affordances: [squeeze, contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.19, rooms: [kitchen], traits: [has_up],
     words: [mustard bottle, ketchup bottle]}
  detergent:
    {affordances: [clean, contain], shape: cylinder, texture: plastic, category: container,
     length_m: 0.25, rooms: [kitchen, bathroom], traits: [has_up],
     words: [bottle of bleach cleanser, bottle of dish soap]}
  spray_can:
    {affordances: [contain, clean], shape: cylinder, texture: aluminium, category: container,
     length_m: 0.2, rooms: [closet, bathroom], traits: [has_up],
     words: [aerosol can]}
  sponge:
    {affordances: [clean], shape: box, texture: coarse, category: miscellaneous,
     length_m: 0.11, rooms: [kitchen, bathroom],
     words: [kitchen sponge]}
  soap:
    {affordances: [clean], shape: box, texture: smooth, category: personal,
     length_m: 0.09, rooms: [bathroom],
     words: [bar of soap]}
  towel:
    {affordances: [clean], shape: irregular, texture: fabric, category: personal,
     length_m: 0.32, rooms: [bathroom, kitchen],
     words: [cleaning cloth], labels: [hand_towel]}
  paper_roll:
    {affordances: [clean], shape: cylinder, texture: coarse, category: miscellaneous,
     length_m: 0.17, rooms: [bathroom, kitchen],
     words: [roll of toilet paper, roll of paper towels]}
  spray_bottle:
    {affordances: [clean, contain], shape: irregular, texture: plastic, category: container,
     length_m: 0.26, rooms: [kitchen, bathroom], traits: [has_up, has_front],
     labels: [bottle]}
  squeegee:
    {affordances: [clean], shape: irregular, texture: rubber, category: utensils,
     length_m: 0.26, rooms: [bathroom], traits: [handle_thin, has_front],
     words: [window squeegee]}
  dental_floss:
    {affordances: [clean, hand_over], shape: box, texture: plastic, category: personal,
     length_m: 0.055, rooms: [bathroom],
     words: [dental floss dispenser]}
  # Things to wear
  cap:
    {affordances: [wear], shape: round, texture: fabric, category: personal,
     length_m: 0.26, rooms: [closet, bedroom], traits: [has_up, has_front],
     words: [baseball cap]}
  hat:
    {affordances: [wear], shape: round, texture: fabric, category: personal,
     length_m: 0.27, rooms: [closet, bedroom], traits: [has_up],
     words: [beanie, sun hat]}
  shoe:
    {affordances: [wear], shape: irregular, texture: fabric, category: personal,
     length_m: 0.28, rooms: [closet, bedroom], traits: [has_up, has_front],
     words: [sneaker, boot]}
  flip_flop:
    {affordances: [wear], shape: long, texture: rubber, category: personal,
     length_m: 0.26, rooms: [closet, bathroom], traits: [has_up, has_front],
     words: [sandal]}
  shorts:
    {affordances: [wear], shape: irregular, texture: fabric, category: personal,
     length_m: 0.45, rooms: [closet, bedroom],
     words: [pair of shorts, pair of trousers]}
  t_shirt:
    {affordances: [wear], shape: irregular, texture: fabric, category: personal,
     length_m: 0.5, rooms: [closet, bedroom],
     words: [sweater]}
  sock:
    {affordances: [wear], shape: irregular, texture: fabric, category: personal,
     length_m: 0.25, rooms: [closet, bedroom]}
  glove:
    {affordances: [wear], shape: irregular, texture: fabric, category: personal,
     length_m: 0.23, rooms: [closet]}
  tie:
    {affordances: [wear], shape: long, texture: fabric, category: personal,
     length_m: 0.45, rooms: [closet],
     words: [necktie], labels: [tie]}
  sunglasses:
    {affordances: [wear], shape: irregular, texture: plastic, category: personal,
     length_m: 0.16, rooms: [bedroom, living_room], traits: [has_up, has_front],
     words: [pair of eyeglasses, pair of folded sunglasses]}
  goggles:
    {affordances: [wear], shape: irregular, texture: plastic, category: personal,
     length_m: 0.17, rooms: [closet, bathroom], traits: [has_up, has_front],
     words: [pair of safety goggles, pair of swimming goggles]}
  headphones:
    {affordances: [wear], shape: irregular, texture: plastic, category: personal,
     length_m: 0.2, rooms: [office, living_room, bedroom], traits: [has_up],
     words: [headset], labels: [headset]}
  watch:
    {affordances: [wear], shape: round, texture: aluminium, category: personal,
     length_m: 0.12, rooms: [bedroom, office],
     words: [wristwatch]}
  # Cutlery and tools
  knife:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.24, rooms: [kitchen], traits: [handle_thick, has_front],
     words: [kitchen knife, table knife], labels: [knife]}
  fork:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.19, rooms: [kitchen], traits: [handle_thin, has_front],
     labels: [fork]}
  spoon:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.21, rooms: [kitchen], traits: [handle_thin, has_front],
     words: [ladle, wooden spoon], labels: [spoon]}
  scoop:
    {affordances: [hand_over, contain], shape: long, texture: plastic, category: utensils,
     length_m: 0.18, rooms: [kitchen], traits: [handle_thin, has_front],
     words: [measuring scoop]}
  spatula:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.31, rooms: [kitchen], traits: [handle_thin, has_front]}
  whisk:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.28, rooms: [kitchen], traits: [handle_thin, has_front]}
  masher:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.26, rooms: [kitchen], traits: [handle_thin, has_front],
     words: [potato masher]}
  peeler:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.18, rooms: [kitchen], traits: [handle_thick, has_front],
     words: [vegetable peeler]}
  can_opener:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: utensils,
     length_m: 0.18, rooms: [kitchen], traits: [has_front]}
  corkscrew:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: utensils,
     length_m: 0.15, rooms: [kitchen], traits: [has_front]}
  tongs:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.28, rooms: [kitchen], traits: [has_front],
     words: [pair of kitchen tongs]}
  rolling_pin:
    {affordances: [hand_over], shape: long, texture: smooth, category: utensils,
     length_m: 0.38, rooms: [kitchen]}
  tenderizer:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.25, rooms: [kitchen], traits: [handle_thin, has_front],
     words: [meat tenderizer]}
  scissors:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: utensils,
     length_m: 0.19, rooms: [office, kitchen], traits: [handle_loop, has_front],
     words: [pair of scissors], labels: [scissors]}
  hammer:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.31, rooms: [closet], traits: [handle_thin, has_front]}
  mallet:
    {affordances: [hand_over], shape: long, texture: rubber, category: utensils,
     length_m: 0.31, rooms: [closet], traits: [handle_thin, has_front]}
  screwdriver:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.2, rooms: [closet, office], traits: [handle_thick, has_front]}
  wrench:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.2, rooms: [closet], traits: [handle_thin, has_front]}
  pliers:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: utensils,
     length_m: 0.18, rooms: [closet], traits: [handle_loop, has_front],
     words: [pair of pliers]}
  drill:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: utensils,
     length_m: 0.23, rooms: [closet], traits: [handle_pistol, has_up, has_front],
     words: [power drill]}
  hair_drier:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: personal,
     length_m: 0.25, rooms: [bathroom, bedroom], traits: [handle_pistol, has_up, has_front],
     labels: [hair drier]}
  trowel:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.3, rooms: [closet], traits: [handle_thin, has_front],
     words: [garden trowel, small shovel], labels: [shovel]}
  box_cutter:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.15, rooms: [office, closet], traits: [handle_thick, has_front],
     words: [utility knife]}
  saw:
    {affordances: [hand_over], shape: long, texture: aluminium, category: utensils,
     length_m: 0.45, rooms: [closet], traits: [handle_thick, has_front],
     words: [hand saw]}
  chopsticks:
    {affordances: [hand_over], shape: long, texture: smooth, category: utensils,
     length_m: 0.23, rooms: [kitchen],
     words: [pair of chopsticks]}
  cutting_board:
    {affordances: [hand_over], shape: box, texture: smooth, category: utensils,
     length_m: 0.33, rooms: [kitchen]}
  ruler:
    {affordances: [hand_over], shape: long, texture: plastic, category: utensils,
     length_m: 0.28, rooms: [office]}
  tape_measure:
    {affordances: [hand_over], shape: round, texture: plastic, category: utensils,
     length_m: 0.08, rooms: [closet]}
  razor:
    {affordances: [hand_over, clean], shape: long, texture: plastic, category: personal,
     length_m: 0.13, rooms: [bathroom], traits: [handle_thin, has_front],
     words: [disposable razor]}
  magnifying_glass:
    {affordances: [hand_over], shape: long, texture: glass, category: miscellaneous,
     length_m: 0.17, rooms: [office, living_room], traits: [handle_thin, has_front]}
  # Other things to hand over
  ball:
    {affordances: [hand_over], shape: round, texture: rubber, category: miscellaneous,
     length_m: 0.09, rooms: [play_room],
     words: [tennis ball, baseball, soccer ball], labels: [sports ball]}
  battery:
    {affordances: [hand_over], shape: cylinder, texture: aluminium, category: miscellaneous,
     length_m: 0.05, rooms: [office],
     labels: [dry_battery]}
  bolt:
    {affordances: [hand_over], shape: long, texture: aluminium, category: miscellaneous,
     length_m: 0.06, rooms: [closet],
     words: [screw, nut and bolt]}
  cable:
    {affordances: [hand_over], shape: irregular, texture: rubber, category: miscellaneous,
     length_m: 0.18, rooms: [office],
     words: [coiled usb cable]}
  book:
    {affordances: [hand_over], shape: box, texture: cardboard, category: miscellaneous,
     length_m: 0.23, rooms: [office, living_room, bedroom],
     words: [notebook], labels: [notebook, binder, book]}
  calculator:
    {affordances: [hand_over], shape: box, texture: plastic, category: miscellaneous,
     length_m: 0.16, rooms: [office], traits: [has_up, has_front]}
  camera:
    {affordances: [hand_over], shape: box, texture: plastic, category: miscellaneous,
     length_m: 0.12, rooms: [living_room, office], traits: [has_up, has_front],
     words: [digital camera]}
  candle:
    {affordances: [hand_over], shape: cylinder, texture: smooth, category: miscellaneous,
     length_m: 0.1, rooms: [living_room, bedroom], traits: [has_up]}
  carabiner:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: miscellaneous,
     length_m: 0.08, rooms: [closet]}
  cell_phone:
    {affordances: [hand_over], shape: box, texture: plastic, category: personal,
     length_m: 0.13, rooms: [office, living_room, bedroom], traits: [has_up, has_front],
     words: [smartphone], labels: [cell phone]}
  chalk:
    {affordances: [hand_over], shape: long, texture: coarse, category: miscellaneous,
     length_m: 0.08, rooms: [play_room, office],
     words: [stick of chalk]}
  clip:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: miscellaneous,
     length_m: 0.11, rooms: [office, kitchen],
     words: [bag clip, spring clamp]}
  clock:
    {affordances: [hand_over], shape: round, texture: plastic, category: miscellaneous,
     length_m: 0.14, rooms: [bedroom, living_room], traits: [has_up, has_front],
     words: [alarm clock], labels: [clock]}
  computer_mouse:
    {affordances: [hand_over], shape: round, texture: plastic, category: miscellaneous,
     length_m: 0.11, rooms: [office], traits: [has_up, has_front],
     labels: [mouse]}
  deodorant:
    {affordances: [hand_over, clean], shape: cylinder, texture: plastic, category: personal,
     length_m: 0.12, rooms: [bathroom, bedroom], traits: [has_up],
     words: [deodorant stick]}
  electronic_device:
    {affordances: [hand_over], shape: box, texture: plastic, category: miscellaneous,
     length_m: 0.14, rooms: [office, living_room],
     words: [small electronic gadget, game controller]}
  eraser:
    {affordances: [hand_over], shape: box, texture: rubber, category: miscellaneous,
     length_m: 0.05, rooms: [office, play_room],
     labels: [rubber_eraser]}
  figurine:
    {affordances: [hand_over], shape: irregular, texture: smooth, category: miscellaneous,
     length_m: 0.11, rooms: [play_room, living_room], traits: [has_up, has_front],
     words: [animal figurine, plastic toy animal]}
  flashlight:
    {affordances: [hand_over], shape: cylinder, texture: plastic, category: miscellaneous,
     length_m: 0.16, rooms: [closet, bedroom], traits: [has_front]}
  frisbee:
    {affordances: [hand_over], shape: round, texture: plastic, category: miscellaneous,
     length_m: 0.24, rooms: [play_room],
     labels: [frisbee]}
  glue_stick:
    {affordances: [hand_over], shape: cylinder, texture: plastic, category: miscellaneous,
     length_m: 0.09, rooms: [office, play_room]}
  keyboard:
    {affordances: [hand_over], shape: box, texture: plastic, category: miscellaneous,
     length_m: 0.42, rooms: [office], traits: [has_up, has_front],
     words: [computer keyboard], labels: [keyboard]}
  keys:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: personal,
     length_m: 0.08, rooms: [living_room, office],
     words: [bunch of keys]}
  laptop:
    {affordances: [hand_over], shape: box, texture: aluminium, category: miscellaneous,
     length_m: 0.36, rooms: [office, living_room], traits: [has_up, has_front],
     labels: [laptop]}
  lightbulb:
    {affordances: [hand_over], shape: round, texture: glass, category: miscellaneous,
     length_m: 0.11, rooms: [closet, living_room]}
  marker:
    {affordances: [hand_over], shape: long, texture: plastic, category: miscellaneous,
     length_m: 0.13, rooms: [office, play_room],
     words: [marker pen, highlighter]}
  padlock:
    {affordances: [hand_over], shape: irregular, texture: aluminium, category: miscellaneous,
     length_m: 0.07, rooms: [closet]}
  pen:
    {affordances: [hand_over], shape: long, texture: plastic, category: miscellaneous,
     length_m: 0.14, rooms: [office],
     words: [pencil]}
  power_adapter:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: miscellaneous,
     length_m: 0.16, rooms: [office],
     words: [charger with its cable]}
  remote_control:
    {affordances: [hand_over], shape: long, texture: plastic, category: miscellaneous,
     length_m: 0.19, rooms: [living_room, bedroom], traits: [has_up, has_front],
     labels: [remote]}
  ribbon_spool:
    {affordances: [hand_over], shape: round, texture: fabric, category: miscellaneous,
     length_m: 0.09, rooms: [closet, play_room],
     words: [spool of ribbon]}
  stapler:
    {affordances: [hand_over], shape: long, texture: plastic, category: miscellaneous,
     length_m: 0.15, rooms: [office], traits: [has_up, has_front]}
  tape_roll:
    {affordances: [hand_over], shape: round, texture: plastic, category: miscellaneous,
     length_m: 0.1, rooms: [office],
     words: [roll of tape]}
  teddy_bear:
    {affordances: [hand_over], shape: irregular, texture: fabric, category: miscellaneous,
     length_m: 0.27, rooms: [play_room, bedroom], traits: [has_up, has_front],
     words: [plush toy], labels: [teddy bear]}
  tennis_racket:
    {affordances: [hand_over], shape: long, texture: plastic, category: miscellaneous,
     length_m: 0.68, rooms: [closet, play_room], traits: [handle_thin, has_front],
     labels: [tennis racket]}
  baseball_bat:
    {affordances: [hand_over], shape: long, texture: smooth, category: miscellaneous,
     length_m: 0.8, rooms: [closet, play_room], traits: [handle_thin, has_front],
     labels: [baseball bat]}
  thread_skein:
    {affordances: [hand_over], shape: long, texture: fabric, category: miscellaneous,
     length_m: 0.15, rooms: [closet],
     words: [skein of embroidery thread]}
  thread_spool:
    {affordances: [hand_over], shape: cylinder, texture: fabric, category: miscellaneous,
     length_m: 0.05, rooms: [closet],
     words: [spool of thread]}
  toy:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: miscellaneous,
     length_m: 0.1, rooms: [play_room],
     words: [toy block, puzzle cube, wooden block]}
  toy_car:
    {affordances: [hand_over], shape: irregular, texture: plastic, category: miscellaneous,
     length_m: 0.11, rooms: [play_room], traits: [has_up, has_front]}
  toy_ring:
    {affordances: [hand_over], shape: round, texture: plastic, category: miscellaneous,
     length_m: 0.1, rooms: [play_room],
     words: [plastic toy ring]}
  umbrella:
    {affordances: [hand_over], shape: long, texture: fabric, category: personal,
     length_m: 0.28, rooms: [closet],
     words: [folded umbrella], labels: [umbrella]}
  wallet:
    {affordances: [hand_over], shape: box, texture: fabric, category: personal,
     length_m: 0.11, rooms: [bedroom, office]}
  # Not things to grasp
  hand:
    {affordances: [], shape: irregular, texture: smooth, category: miscellaneous,
     length_m: 0.25, traits: [body_part],
     words: [human hand, person's arm]}
  person:
    {affordances: [], shape: irregular, texture: fabric, category: miscellaneous,
     length_m: 0.7, traits: [body_part, has_up, has_front]}
  animal:
    {affordances: [], shape: irregular, texture: fabric, category: miscellaneous,
     length_m: 0.45, traits: [body_part, has_up, has_front],
     words: [cat, dog, horse], labels: [cat, dog, horse]}
  background:
    {affordances: [], shape: irregular, texture: smooth, category: miscellaneous,
     traits: [fixture],
     words: [bare wooden table top, patch of carpet, blank wall]}
  chair:
    {affordances: [], shape: irregular, texture: fabric, category: miscellaneous,
     length_m: 0.7, traits: [fixture, has_up, has_front],
     words: [office chair, couch], labels: [chair, couch, bench]}
  table:
    {affordances: [], shape: box, texture: smooth, category: miscellaneous,
     length_m: 0.8, traits: [fixture, has_up],
     labels: [dining table]}
  screen:
    {affordances: [], shape: box, texture: plastic, category: miscellaneous,
     length_m: 0.55, traits: [fixture, has_up, has_front],
     words: [television, computer monitor], labels: [tv]}
  appliance:
    {affordances: [], shape: box, texture: aluminium, category: miscellaneous,
     length_m: 0.6, traits: [fixture, has_up, has_front],
     words: [microwave oven, refrigerator], labels: [microwave, oven, refrigerator]}
  bicycle:
    {affordances: [], shape: irregular, texture: aluminium, category: miscellaneous,
     length_m: 1.5, traits: [fixture, has_up, has_front],
     words: [motorcycle], labels: [bicycle, motorcycle]}
