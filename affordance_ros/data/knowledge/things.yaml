# Everyday things, for requests in words. Every entry is model-labelled.
# A request need not be listed: these are the rivals that its words must beat, and they tell what
# is a kind of what. `mustard bottle` is a bottle, and is mustard, without being listed as either.
# After an edit under `kinds`, run `affordance train words`.
version: 1

kinds:
  fruit: [apple, banana, citrus, pear, peach, plum, apricot, berry, cherry, grapes, kiwi, mango,
          pineapple, melon, watermelon, avocado, pomegranate, coconut, fig, persimmon]
  citrus: [orange, lemon, lime, grapefruit, tangerine]
  berry: [strawberry, raspberry, blueberry]
  vegetable: [carrot, potato, sweet potato, tomato, onion, garlic, bell pepper, chili pepper, cucumber,
              zucchini, eggplant, broccoli, cabbage, lettuce, corn, mushroom, pumpkin, radish]
  snack: [chips bag, chips can, snack bag, cracker box, cookie box, cookie, candy, granola bar,
          nut can, popcorn bag, raisin box, pretzel bag]
  candy: [candy bar, chocolate bar, candy bag, lollipop, chewing gum pack, chewing gum jar, mint tin]
  food: [fruit, vegetable, snack, canned food, bread, croissant, bagel, donut, muffin, cake, sandwich,
         hamburger, hot dog, pizza, sausage, cheese, egg, egg carton, butter, yogurt tub, cereal box,
         pasta box, rice bag, instant noodle pack, pudding box, gelatin box, peanut butter jar,
         jam jar, pickle jar]
  canned food: [soup can, tomato soup can, tuna can, bean can, corn can, spam can, fruit can, food can]
  condiment: [sauce, spice, jam jar, honey bottle, honey jar, syrup bottle, olive oil bottle,
              vinegar bottle]
  sauce: [mustard bottle, ketchup bottle, mayonnaise bottle, mayonnaise jar, soy sauce bottle,
          hot sauce bottle, salad dressing bottle, barbecue sauce bottle, tomato sauce jar]
  spice: [spice jar, salt shaker, pepper grinder, black pepper jar, salt box]
  groceries: [food, drink, condiment, sugar box, brown sugar bag, flour bag, coffee can, coffee jar,
              coffee bag, tea box, tea bag, baking soda box, pet food can]
  drink: [soda, water bottle, juice carton, juice box, juice bottle, orange juice carton,
          apple juice carton, milk carton, milk bottle, green tea bottle, iced tea bottle,
          sports drink bottle, beer can, beer bottle, wine bottle, red wine bottle, white wine bottle]
  soda: [soda can, soda bottle, coca cola can, coca cola bottle, pepsi can, sprite can, fanta can,
         energy drink can, red bull can]
  cup: [mug, paper cup, plastic cup, teacup, espresso cup, measuring cup, drinking glass,
        takeaway coffee cup, stacking cup]
  mug: [coffee mug, metal mug, travel mug]
  glass: [drinking glass, wine glass, shot glass, champagne glass, beaker]
  dish: [bowl, plate, saucer, baking dish]
  bowl: [ceramic bowl, plastic bowl, metal bowl, wooden bowl, colander]
  plate: [dinner plate, plastic plate, paper plate]
  pan: [frying pan, saucepan, wok]
  pot: [cooking pot, saucepan, flower pot, teapot, coffee pot]
  kettle: [electric kettle, teapot]
  bottle: [plastic bottle, glass bottle, squeeze bottle, baby bottle, thermos]
  box: [cardboard box, plastic box, wooden box, gift box, lunch box, carton,
        matchbox, toolbox]
  can: [tin can, spray can, paint can]
  container: [cup, glass, bowl, bottle, box, can, jar, glass jar, tub, plastic tub, pot, pitcher, vase,
              bucket, basket, bin, storage bin, trash bin, food container, pencil holder, case,
              watering can, canister]
  tableware: [cup, glass, dish, cutlery, pitcher, tray, coaster, napkin, drinking straw]
  cutlery: [fork, spoon, table knife, chopsticks]
  knife: [table knife, kitchen knife, pocket knife, utility knife]
  utensil: [cutlery, knife, wooden spoon, measuring spoons, ladle, spatula, whisk, tongs, peeler,
            grater, can opener, bottle opener, corkscrew, rolling pin, potato masher, strainer,
            funnel, scoop, pizza cutter, garlic press, cutting board, lid]
  tool: [hammer, screwdriver, wrench, pliers, drill, saw, file, chisel, clamp, tape measure, level,
         utility knife, scissors, hex key, wire cutter, glue gun, soldering iron, caliper, trowel,
         paintbrush, paint roller, scraper, flashlight, multimeter, shovel, axe, tweezers]
  hammer: [claw hammer, mallet]
  clamp: [spring clamp, c clamp, bar clamp]
  hardware: [screw, bolt, nut, nail, washer, hinge, bracket, hook, gear, spring, bearing, pipe,
             pipe fitting, valve, padlock, key, chain, rope, zip tie, carabiner, plastic part,
             metal part, wheel, wood block, brick, sandpaper, light bulb, magnet]
  tape: [duct tape roll, masking tape roll, electrical tape roll, clear tape roll, tape dispenser]
  glue: [glue bottle, glue stick, super glue tube]
  pen: [ballpoint pen, marker, highlighter]
  book: [hardcover book, paperback book, textbook, picture book, notebook, magazine]
  stationery: [pen, pencil, crayon box, chalk, eraser, whiteboard eraser, ruler, stapler, hole punch,
               binder clip, paper clip, sticky notes, index cards, envelope, folder, binder,
               sheet of paper, pencil case, pencil sharpener, rubber band, tape, glue, scissors,
               notebook, calculator, pipe cleaners, magnifying glass]
  electronics: [phone, tablet, laptop, keyboard, computer mouse, monitor, remote control,
                game controller, camera, webcam, headphones, earbuds case, speaker, microphone,
                charger, power bank, power strip, cable, usb stick, hard drive, router, battery,
                circuit board, calculator, clock, alarm clock, timer, kitchen scale, cd, dvd case]
  phone: [smartphone, desk telephone]
  cable: [usb cable, power cable, wire]
  appliance: [toaster, blender, microwave, coffee machine, electric kettle, iron, fan, hair dryer,
              lamp, printer]
  toiletry: [toothbrush, toothbrush pack, toothpaste tube, toothpaste box, dental floss,
             mouthwash bottle, soap, shampoo bottle, hair conditioner tube, shower gel bottle,
             lotion bottle, hand cream tube, cream jar, face wash tube, sunscreen bottle, deodorant,
             razor, shaving cream can, comb, hairbrush, lipstick, lip balm, nail polish,
             perfume bottle, cotton swab box, cotton balls, nail clipper, hand sanitizer bottle,
             toilet paper roll, tissue box, tissue pack, mirror]
  soap: [soap bar, soap box, soap dispenser, dish soap bottle]
  medicine: [pill bottle, medicine box, blister pack, ointment tube, bandage box, vitamin bottle,
             syringe, thermometer, inhaler]
  cleaner: [spray bottle, detergent bottle, bleach bottle, dish soap bottle, glass cleaner bottle,
            wet wipes tub, wet wipes pack, air freshener]
  cleaning supplies: [cleaner, sponge, scouring pad, cloth, paper towel roll, dish brush,
                      scrub brush, dustpan, duster, squeegee, lint roller]
  cloth: [towel, rag, napkin]
  brush: [toothbrush, hairbrush, paintbrush]
  clothing: [shirt, sweater, jacket, trousers, sock, sock pack, glove, work glove, hat, scarf, belt,
             tie, shoe, face mask]
  hat: [baseball cap, beanie, helmet]
  shoe: [sneaker, boot, sandal, slipper]
  glasses: [eyeglasses, sunglasses, safety goggles]
  bag: [plastic bag, paper bag, handbag, backpack, pouch, packet]
  belongings: [wallet, keys, watch, glasses, glasses case, zipper case, umbrella, coin, credit card,
               ring, bracelet, lighter, cigarette pack, suitcase]
  ball: [tennis ball, baseball, golf ball, soccer ball, basketball, ping pong ball, rubber ball, marble]
  animal: [toy elephant, toy horse, toy cow, toy pig, toy sheep, toy dog, toy cat, toy lion, toy tiger,
           toy giraffe, toy zebra, toy camel, toy rhino, toy monkey, toy rabbit, toy frog, toy bird,
           toy fish, toy shark, toy dinosaur, rubber duck, teddy bear]
  block: [toy block, wood block, lego brick, cube, foam brick]
  cube: ["rubik's cube", dice, colored cube]
  toy: [animal, ball, block, plush toy, doll, action figure, figurine, toy car, toy truck, toy airplane,
        toy train, toy gun, toy robot, plastic toy, dog toy, baby rattle, playing cards, puzzle,
        frisbee, balloon, play dough tub]
  sports gear: [ball, tennis racket, table tennis paddle, baseball bat, dumbbell, shuttlecock]
  decoration: [candle, vase, plant, potted plant, flower, picture frame, statue, rock, crystal,
               seashell, pine cone, cushion, ribbon]
  oddments: [clothespin, clothes hanger, thread spool, yarn, aluminum foil box, plastic wrap box,
             bubble wrap, bottle cap, cork, test tube, pipette, tripod, stick, crumpled paper, wrapper,
             cardboard tube]
  # What is taken for an object by mistake.
  scenery: [table top, table edge, wooden surface, floor, carpet, wall, shelf, cardboard wall,
            side of a plastic crate, metal frame, chair, furniture, robot arm, robot gripper, hand,
            arm, person, shadow, reflection, blurry background, dark background, plain surface]

# The first of each row is the name that is used above.
same:
  - [phone, cell phone, mobile phone, cellphone, mobile, telephone, iphone]
  - [computer mouse, mouse]
  - [remote control, remote, tv remote]
  - [game controller, gamepad, controller, joystick]
  - [flashlight, torch]
  - [can, tin]
  - [soda, soft drink, pop, fizzy drink]
  - [coca cola, coke, cola]
  - [chips, crisps, potato chips]
  - [cookie, biscuit]
  - [candy, sweets]
  - [mayonnaise, mayo]
  - [drink, beverage]
  - [cup, coffee cup, tea cup, teacup, drinking cup]
  - [mug, coffee mug, tea mug]
  - [plate, dinner plate]
  - [knife, kitchen knife, table knife, butter knife, dinner knife]
  - [pitcher, jug]
  - [wrench, spanner]
  - [drill, power drill, cordless drill, electric drill]
  - [tape measure, measuring tape]
  - [utility knife, box cutter]
  - [hex key, allen key]
  - [notebook, notepad, diary, journal]
  - [laptop, computer]
  - [monitor, screen]
  - [charger, power adapter]
  - [cable, cord]
  - [cutlery, silverware]
  - [whisk, egg beater]
  - [pan, skillet]
  - [drinking glass, tumbler]
  - [eggplant, aubergine]
  - [zucchini, courgette]
  - [tangerine, mandarin, clementine]
  - [rock, stone]
  - [clothing, clothes]
  - [plush toy, stuffed animal, soft toy]
  - [pack, packet, package]
  - [medicine, medication, pills]
  - [aluminum, aluminium]
  - [cleaner, cleaning product, cleanser, cleaning agent]
  - [utensil, kitchen utensil, kitchen tool, cooking utensil, eating utensil]
  - [electronics, gadget]
  - [citrus, citrus fruit]
  - [tool, hand tool]
  - [scissors, shears]
  - [pen, ballpoint pen, ballpoint, biro]
  - [marker, marker pen, whiteboard marker, dry erase marker, permanent marker, felt tip pen, sharpie]
  - [animal, toy animal, animal toy, animal figurine, animal figure]
  - [food container, tupperware]
  - [spam, potted meat, canned meat, luncheon meat]
  - [chips can, pringles can, pringles, chips tube, pringles tube]
  - [sunglasses, shades]
  - [wine glass, goblet, wineglass]
  - [thermos, flask]
  - [lego brick, lego, lego block]
  - [paintbrush, paint brush]
  - [toothbrush, tooth brush]
  - [hairbrush, hair brush]
  - [screwdriver, screw driver]
  - [light bulb, lightbulb]
  - [usb stick, usb drive, flash drive, thumb drive]
  - [spoon, teaspoon, tablespoon]
  - [tape, adhesive tape, sticky tape]
  - [paper cup, disposable cup]
  - [block, building block]
  - [tissue, kleenex]
  - [donut, doughnut]
  - [yogurt, yoghurt]
  - [gelatin, jello, jell o]
  - [headphones, headset]
  - [hair dryer, hair drier, hairdryer]
  - [eyeglasses, spectacles]
  - [sneaker, trainer]
  - [vegetable, veggie]

# These say little more than their last word, so they are no rivals of other names that end in it.
unspecific: [plastic bottle, glass bottle, squeeze bottle, cardboard box, plastic box, tin can,
             food can, glass jar, plastic tub, plastic bag, snack bag, plastic cup, coffee mug,
             ceramic bowl, plastic bowl, dinner plate, plastic plate, rubber ball, hardcover book,
             paperback book, ballpoint pen, plastic toy]

# What "something to ..." asks for, where it is the contents or the kind that serves.
good_to:
  eat: [food]
  snack on: [snack, fruit]
  eat healthy: [fruit, vegetable]
  eat sweet: [candy, cookie, cake, donut, muffin, fruit]
  eat salty: [chips, crackers, pretzel bag, nut can, popcorn]
  eat for breakfast: [cereal, bread, croissant, bagel, yogurt, fruit, egg]
  drink: [drink]
  quench thirst with: [drink]
  make coffee with: [coffee can, coffee jar, coffee bag, coffee machine, coffee pot]
  make tea with: [tea box, tea bag, kettle]
  disinfect with: [bleach, wet wipes, hand sanitizer, spray bottle]
  wash clothes with: [detergent]
  moisturize with: [lotion, hand cream, cream jar]
  wrap food with: [aluminum foil, plastic wrap]
  lock with: [padlock, key]
  sharpen a pencil with: [pencil sharpener]
  staple with: [stapler]
  build with: [block]
  fix with: [tool]
  hold pens in: [pencil holder, pencil case]
  read: [book]
  wear: [clothing, glasses, watch]
  play with: [toy]
  play games with: [game controller, playing cards]
  clean with: [cleaning supplies, soap]
  wash hands with: [soap]
  wash hair with: [shampoo, hair conditioner, shower gel]
  brush teeth with: [toothbrush, toothpaste]
  season food with: [condiment]
  put on food: [condiment]
  put on a hot dog: [sauce]
  put on a sandwich: [sauce, cheese, butter, peanut butter, jam]
  sweeten with: [sugar, honey, syrup]
  write on: [notebook, paper, sticky notes, index cards]
  clamp with: [clamp]
  give light: [flashlight, lamp, candle]
  wash dishes with: [sponge, dish soap, dish brush, scouring pad]
  tie with: [rope, zip tie, ribbon, yarn]
  repair with: [tool]
  weigh with: [kitchen scale]
  unlock with: [key]
  light a candle with: [lighter, matchbox]
  treat pain with: [medicine]
