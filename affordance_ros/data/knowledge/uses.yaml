# What objects are good for. Every entry is model-labelled. docs/knowledge.md explains the keys.
# `asked_by` completes "something to ...". Every knowledge folder has these uses too.
# A use also applies to each object that has an affordance of the same name.
version: 1

habitats:
  pour: {trait: open, max_tilt_deg: 45, needs: its opening must face up}
  drink: {trait: open, max_tilt_deg: 45, needs: its opening must face up}
  cook: {trait: open, max_tilt_deg: 45, needs: its opening must face up}
  serve: {trait: open, max_tilt_deg: 45, needs: its opening must face up}

uses:
  # Containers
  contain:
    asked_by: [put things in, put something in, put things into, fill, pour into, hold water,
               hold things, collect things in, carry things in, keep things in, store things in]
    part: opening
    trait: open
  package:
    asked_by: [unpack, unwrap, open up]
    objects: [bottle, jar, spice_jar, can, soda_can, box, cereal_box, carton, tub, pill_bottle,
              ball_tube, candy_dispenser, glasses_case, round_case, pouch, bag, suitcase,
              snack_bag, snack_tube, tissue_box]
  pour:
    asked_by: [pour from, pour with, pour water from, water plants with]
    part: opening
    objects: [mug, cup, drinking_glass, wine_glass, pitcher, kettle, watering_can, bucket, bottle,
              carton, thermos, soda_can]
  drink:
    asked_by: [drink from, drink out of, sip from, drink coffee from, drink water from]
    part: opening
    objects: [mug, cup, drinking_glass, wine_glass, bottle, thermos, soda_can]
  serve:
    asked_by: [eat from, eat off, serve food on, serve food in, put food on, eat soup from]
    part: opening
    objects: [bowl, plate, tray, food_container]
  cook:
    asked_by: [cook in, cook with, fry in, boil water in]
    part: opening
    objects: [pot, pan, kettle]
  # Food
  eat: {asked_by: [snack on, have as a snack, bite into]}
  season:
    asked_by: [season food with, add flavour with, put on a hot dog]
    objects: [spice_jar, sauce_bottle]
  eat_with:
    asked_by: [eat with, pick up food with]
    part: working_end
    objects: [fork, spoon, chopsticks]
  # Tools
  cut:
    asked_by: [cut with, slice with, chop with, cut paper with, open a parcel with,
               open a box with, open a package with, trim with, snip with, carve with]
    part: working_end
    objects: [knife, scissors, box_cutter, saw]
  cut_on: {asked_by: [cut on, chop on], objects: [cutting_board]}
  scoop:
    asked_by: [scoop with, ladle with, eat soup with]
    part: working_end
    objects: [spoon, scoop, trowel]
  stir:
    asked_by: [stir with, mix with, whisk with, beat eggs with]
    part: working_end
    objects: [spoon, whisk, spatula, fork, chopsticks]
  flip: {asked_by: [flip food with, turn food with], part: working_end, objects: [spatula, tongs]}
  peel: {asked_by: [peel with], part: working_end, objects: [peeler, knife]}
  pound:
    asked_by: [pound with, hammer with, hit with, drive a nail with, crush with, mash with,
               knock with, smash with]
    part: working_end
    objects: [hammer, mallet, tenderizer, masher]
  screw:
    asked_by: [turn a screw with, tighten with, tighten a screw with, loosen with, unscrew with,
               drive a screw with, remove a screw with, turn a bolt with]
    part: working_end
    objects: [screwdriver, drill, wrench]
  drill: {asked_by: [drill with, make a hole with, bore with], part: working_end, objects: [drill]}
  fasten:
    asked_by: [fasten with, attach with, join things with, hold things together with]
    objects: [screwdriver, drill, wrench, stapler, clip, tape_roll, glue_bottle, glue_stick,
              carabiner, padlock, bolt]
  stick: {asked_by: [stick with, glue with, tape with], objects: [tape_roll, glue_bottle, glue_stick]}
  clamp:
    asked_by: [clamp with, grip with, pinch with]
    part: working_end
    objects: [pliers, tongs, clip, wrench]
  uncap:
    asked_by: [open a can with, open a bottle with]
    part: working_end
    objects: [can_opener, corkscrew]
  dig: {asked_by: [dig with], part: working_end, objects: [trowel]}
  measure_length: {asked_by: [measure with, measure a length with], objects: [ruler, tape_measure]}
  magnify: {asked_by: [magnify with], part: working_end, objects: [magnifying_glass]}
  # Desk
  write:
    asked_by: [write with, draw with, mark with, sign with, take notes with,
               make a note with, jot with, sketch with, colour with, color with]
    part: working_end
    objects: [pen, marker, chalk]
  paint: {asked_by: [paint with], part: working_end, objects: [paintbrush, paint_bottle]}
  erase: {asked_by: [erase with, rub out with], objects: [eraser]}
  read: {asked_by: [look something up in, write in, take notes in], objects: [book]}
  type: {asked_by: [type on, type with], objects: [keyboard, laptop]}
  control:
    asked_by: [click with, change the channel with, switch on the television with,
               move the cursor with, turn on the tv with]
    objects: [remote_control, computer_mouse]
  call: {asked_by: [call with, make a call with, phone with], objects: [cell_phone]}
  photograph: {asked_by: [take a photo with, take pictures with], objects: [camera, cell_phone]}
  calculate: {asked_by: [calculate with, do sums with], objects: [calculator]}
  tell_time: {asked_by: [tell the time with], objects: [clock, watch]}
  listen: {asked_by: [listen with, listen to music with], objects: [headphones]}
  power: {asked_by: [charge with, plug in], objects: [power_adapter, battery, cable]}
  light:
    asked_by: [light with, see in the dark with, shine a light with, illuminate with]
    objects: [flashlight, candle, lightbulb]
  # Care and cleaning
  brush:
    asked_by: [brush with, sweep with]
    part: working_end
  brush_teeth: {asked_by: [brush teeth with], part: working_end, objects: [toothbrush]}
  comb: {asked_by: [comb with, brush hair with], part: working_end, objects: [comb, hairbrush]}
  shave: {asked_by: [shave with], part: working_end, objects: [razor]}
  squeeze: {asked_by: [squeeze out, squirt with]}
  clean: {asked_by: [clean with, wash with, scrub with]}
  wipe:
    asked_by: [wipe with, dry with, mop up a spill with, blow my nose with, soak up with]
    objects: [sponge, towel, paper_roll, tissue_box]
  spray: {asked_by: [spray with], objects: [spray_bottle, spray_can]}
  wear: {asked_by: [put on]}
  play:
    asked_by: [play with]
    objects: [ball, frisbee, toy, toy_car, toy_ring, teddy_bear, figurine, tennis_racket,
              baseball_bat]
  throw: {asked_by: [throw, bounce, play catch with], objects: [ball, frisbee]}
