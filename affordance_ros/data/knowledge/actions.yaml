# What people do with the detector's classes. `affordance train interact` embeds each caption as the
# starting point of one action, so train again after changing this file. Roles follow the verb table
# of Henlein et al. (2023) where it has the verb. `in_hand` groups get a close-up crop, and count as
# handled even when the detector misses them.
version: 1
idle:
  - a person standing with empty hands
  - a portrait of a person
  - a person walking
  - people talking to each other
  - a person gesturing with their hands
  - a person with folded arms
  - a person standing behind a table
  - a person resting their hands on a table
  - a person reaching out with an open hand
  - a crowd of spectators
  - a person running on a sports field
groups:
  - objects: [cup, wine glass, bottle]
    in_hand: true
    neither:
      - a cup standing on a table
      - bottles and glasses standing on a counter
      - a person sitting at a table with a drink standing on it
      - a mug on a desk next to a person
    gibsonian:
      - a person holding a cup in their hand
      - a person posing with a glass in their hand
      - a person holding a bottle
      - a hand holding a mug
      - people raising their glasses in a toast
      - a person pouring liquid from a bottle into a glass
      - a person pouring from a jug or kettle
      - a person washing dishes in a sink
    telic:
      - a person drinking from a cup
      - a person drinking from a bottle
      - a person sipping from a glass at their lips
      - a person drinking through a straw
  - objects: [knife, scissors]
    in_hand: true
    neither: [a knife lying on a table, scissors lying on a desk, cutlery lying beside a plate]
    gibsonian:
      - a person holding up a knife
      - a person holding a pair of scissors
      - a person washing dishes in a sink
    telic:
      - a person cutting vegetables with a knife on a chopping board
      - a person cutting a cake with a knife
      - a person cutting with scissors
  - objects: [fork, spoon]
    in_hand: true
    neither: [cutlery lying beside a plate, a spoon lying on a table]
    gibsonian: [a person holding up a spoon, a person washing dishes in a sink]
    telic: [a person eating with a fork, a person eating with a spoon]
  - objects: [bowl, plate, vase]
    in_hand: true
    neither: [a bowl standing on a table, a vase standing on a table]
    gibsonian: [a person holding a bowl or a plate, a person washing dishes in a sink]
    telic: [a person stirring food in a bowl]
  - objects: [pizza, cake, sandwich, hot dog, donut, banana, apple, orange, carrot, broccoli]
    in_hand: true
    neither: [food on a plate on a table, fruit and vegetables on display]
    gibsonian:
      - a person holding up food to show it
      - a person carrying fruit
      - a person slicing a pizza
      - a person cutting a cake
    telic:
      - a person biting into food
      - a person eating a meal at a table
      - a person eating a slice of pizza
      - a person eating a piece of fruit
      - a child eating cake
  - objects: [cell phone]
    in_hand: true
    neither: [a mobile phone lying on a table]
    gibsonian: [a person holding a mobile phone in their hand, a person showing a mobile phone]
    telic:
      - a person talking on the phone at their ear
      - a person texting on a mobile phone
  - objects: [book]
    in_hand: true
    neither: [books on a shelf, a book lying on a table]
    gibsonian: [a person holding a closed book, a person carrying books]
    telic: [a person reading an open book, a person reading a newspaper]
  - objects: [toothbrush, hair drier]
    in_hand: true
    neither: [a toothbrush standing by a bathroom sink]
    gibsonian: [a person holding up a toothbrush]
    telic: [a person brushing their teeth, a person drying their hair]
  - objects: [remote]
    in_hand: true
    neither: [a remote control lying on a table]
    gibsonian: [a person holding a remote control, a person playing with a wii controller]
    telic: [a person pointing a remote control at a television]
  - objects: [laptop, keyboard, mouse]
    in_hand: true
    neither: [an unattended laptop on a desk]
    gibsonian: [a person carrying a closed laptop]
    telic: [a person typing on a laptop, a person working at a desktop computer]
  - objects: [tennis racket, baseball bat]
    in_hand: true
    neither: [a racket lying on the ground]
    gibsonian: [a person posing with a tennis racket, a tennis player walking between points]
    telic: [a tennis player hitting the ball, a batter swinging a baseball bat]
  - objects: [frisbee, sports ball, kite, baseball glove]
    in_hand: true
    neither: [a ball far away from the players]
    gibsonian:
      - a person throwing a frisbee
      - a person catching a frisbee
      - a person holding a ball
      - a person kicking a ball
      - a person holding a kite
    telic: [a person flying a kite, a baseball player wearing a glove]
  - objects: [umbrella]
    in_hand: true
    neither: [a parasol standing on a terrace]
    gibsonian: [a person holding an umbrella]
    telic: [a person opening an umbrella]
  - objects: [backpack, handbag, suitcase, teddy bear]
    in_hand: true
    neither: [luggage standing on the floor]
    gibsonian: [a person carrying a bag, a person pulling a suitcase, a child holding a teddy bear]
    telic: [a person packing a suitcase]
  - objects: [dog, cat, bird, sheep, cow]
    in_hand: true
    neither: [an animal on its own]
    gibsonian: [a person walking a dog on a leash, a person holding a pet]
    telic: [a person herding animals]
  - objects: [bicycle, motorcycle, horse, elephant]
    neither: [a parked bicycle, a horse standing in a field]
    gibsonian:
      - a person pushing a bicycle
      - a person standing beside a motorcycle and holding it
      - a person sitting on a stationary bicycle
      - a person leading a horse
      - people sitting on an elephant
    telic: [a person riding a bicycle, a person riding a motorcycle, a person riding a horse]
  - objects: [skateboard, surfboard, snowboard, skis]
    neither: [a board lying on the ground]
    gibsonian:
      - a person carrying a surfboard on the beach
      - a person holding a skateboard
      - a person carrying skis or a snowboard
    telic:
      - a person skateboarding
      - a person surfing a wave
      - a person snowboarding
      - a person skiing
  - objects: [chair, couch, bed, bench, toilet, dining table]
    neither: [empty furniture in a room]
    gibsonian: [a person sitting on a chair, a person sitting on a couch, a person lying in bed]
    telic: [people eating at a dining table]
  - objects: [tv]
    neither: [a television in the background]
    gibsonian: [a person carrying a television]
    telic: [a person watching television]
  - objects: [car, bus, truck, train, boat, airplane]
    neither: [vehicles in the background]
    gibsonian: [a person washing a vehicle]
    telic: [a person driving a vehicle]
# Any other class, and whatever only depth has found.
other:
  objects: []
  neither: [an object standing on a table]
  gibsonian: [a person holding an object in their hand, a person holding a box]
  telic: [a person working with a tool, a person writing with a pen]
