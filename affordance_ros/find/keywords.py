"""The words of the grammar, as regular expressions over lower-case words with single spaces."""

from affordance_ros.knowledge.word_embeddings import COLORS

SAME_LOOK = {
    "gray": "grey|greyish|grayish",
    "red": "reddish|crimson|scarlet|maroon|burgundy",
    "yellow": "yellowish",
    "green": "greenish|lime green|olive green",
    "blue": "bluish|blueish|navy|navy blue|sky blue",
    "purple": "violet|lilac|lavender",
    "pink": "pinkish|magenta",
    "brown": "brownish",
    "white": "whitish|off white",
    "beige": "tan|cream colou?red",
    "gold": "golden",
    "teal": "turquoise|cyan|aqua|blue green",
    "transparent": "clear|see through|translucent",
    "colorful": "colourful|multi ?colou?red|rainbow",
    "wooden": "wood",
    "metal": "metallic|steel|stainless|stainless steel",
    "ceramic": "porcelain|china",
    "fabric": "textile|woolen|woollen",
}
# Names that hold a word of the grammar.
COMPOUNDS = (
    r"(?:green|black) tea|orange (?:juice|soda)|(?:red|white) wine|red bull|black pepper"
    r"|brown sugar|hot (?:dog|sauce|chocolate|glue)|light bulb|glass cleaner|paper (?:clip|towel)"
    r"|rubber (?:band|duck)|wet wipe|dry erase|wood glue|salt and pepper|head and shoulder"
    r"|m and m|mac and cheese|cheez it|post it|7 up|(?:spinning|table) top|sugar free|cold brew"
    r"|(?:flat|phillips) head|(?:long|needle) nose|top hat|(?:hand|arm) (?:cream|soap|sanitizer"
    r"|towel|saw|drill|brush|lotion|tool)|a[4a]a?|wd 40|watering can|(?:trash|garbage) can"
    r"|black and decker|arm and hammer|ben and jerry|half and half|old spice|mr clean|hot wheel"
    r"|all purpose|to go(?= (?:coffee )?(?:cup|mug|box))|(?:over|in|on) ear|first aid|white board"
    r"|bottle top|side cutter|cold medicine|(?:green|black|red) bean|(?:brown|white) (?:rice|bread)"
    r"|(?:dark|white) chocolate|light switch|pick up truck|(?:toilet|sand|kitchen) paper"
    r"|door stop|stop watch|side plate|place mat|(?:eye|cough) drop|straight edge|pour over"
)

_MANNER = "gently|carefully|slowly|quickly|safely"
OPENING = (
    rf"{_MANNER}|please|kindly|hey|hi|hello|ok|okay|now|robot|just|excuse me|go and|go|help me"
    r"|(?:can|could|would|will|may) (?:you|i|we)(?: mind| possibly)?|do you (?:see|have)|is there"
    r"|(?:i|we) (?:would like|would love|will take|will have|want|need|(?:am|are) looking for)"
    r"(?: you to| to(?= (?:have|get|find|grab|pick|see) ))?|let me have|where (?:is|are)"
    r"|(?:which|what) (?:one )?(?:is|are)|which|tell me|look for|search for|point (?:to|at|out)"
    r"|(?:give|hand|pass|bring|get)(?: me| us)? back"
    r"|(?:hand|pass|bring)(?:ing)? (?:me|us|over)(?: over)?|(?:hand|pass|bring|get|pick|lift|hold)"
    r"(?:t?ing)?(?: up)?(?= (?:the|a|an|my|that|this|some\w*|any\w*) )|pick (?:up|out)"
    r"|(?:give|giving|get|getting|fetch|find|show|grab|grasp|take|locate|retrieve|select|choose"
    r"|identify|have|bring|pass)(?: me| us)?"
)
CLOSING = (
    rf"{_MANNER}|(?:over )?there|if you (?:do not mind|would|please)"
    r"|and (?:give|hand|pass|bring) (?:it(?: over)?(?: to me| here)?|me it)"
    r"|please|thanks|thank you|for me|for us|(?:over |back )?to (?:me|us)|over here|here"
    r"|(?<!7 )(?<!standing )(?<!side )(?<!open )up|(?:right )?now|if you can|(?:will|would) you"
)
_AFTER_NOUN = r"on|in|at|to|by|that|which|next|near\w*|behind|between|left|right|closest"
_NOUN = rf"(\w+(?: (?!(?:{_AFTER_NOUN})\b)\w+)?)"
# Whole requests that are put into the grammar's words before they are parsed.
REWORDED = {
    r"i am (?:so |very |really )?(?:hungry|starving)": "something to eat",
    r"i am (?:so |very |really )?thirsty": "something to drink",
    r"what (?:can|could|should) (?:i|we|you)(?: use (?:to|for))? (.+)": r"something to \1",
    r"(.*?)(nearest|closest) (?!to |the )(.+) to (?!the (?:left|right))(.+)": r"\1\3 \2 to \4",
    r"(.*?)(farthest|furthest) (?!from |away )(.+) from (.+)": r"\1\3 \2 from \4",
    r"(?:something |(?:the|a) )sharp(?: (?:thing|object|tool|item|one))?": "something to cut with",
    r"(?:something |(?:the|an) )edible(?: (?:thing|object|item|one))?": "something to eat",
    r"(?:something |(?:a|some) )(healthy|sweet|salty)(?: snack| food| treat)?(?: to eat)?": (
        r"something to eat \1"
    ),
    r"(?:(?:the|an?) (?:thing|object|item|one)|something) (?:that|which) looks like (.+)": r"\1",
    rf"(.*?)({'|'.join(COLORS)}) (handle|cap|lid|rim|label|tip)[pdml]?e?d {_NOUN}(.*)": (
        r"\1\4 with a \2 \3\5"
    ),
    r"(.*?)last (.+ (?:on|to|at) the (?:far )?(?:left|right))": r"\1\2",
    r"to (?!the )(.+)": r"something to \1",
    r"(.*?)(\w+ing) (?:tool|implement|instrument|utensil|device|vessel)": r"\1 thing for \2",
}
ANYTHING = r"things?|objects?|items?|ones?|something|anything|everything|whatever|what|stuff"
FILLER = (
    r"the|a|an|some|any (?:one )?of|any|my|our|your|that|this|those|these|which|is|are"
    r"|sitting|located|placed"
    r"|resting|kept|directly|immediately|just|very|slightly|colou?red|in colou?r|made (?:of|from)"
    r"|made out of|(?:of|among) (?:the|these|those) (?:two|three|four)|of all|of them"
    r"|(?:kind|sort|type) of|in view|in the (?:scene|image|picture)|you (?:can )?see"
    r"|in front of (?:you|me|us)|pair of|piece of|one of(?= the | those | these )"
    r"|either of|whichever|mostly|mainly|all the way|extra(?= large | small | long )|sized"
    r"|really|quite|sits|rests|stacked|positioned|situated|(?:the )?target(?: object)?(?= \w)"
    r"|(?:bright|pale|deep|light|dark)(?= (?:" + "|".join(COLORS[:11]) + "|grey) )"
)

_SIDE = r"(?:(?:on|at|to|in|from|towards?) )?(?:the |your |my )?(?:far |very )?"
_WHOLE = r"(?:table|desk|shelf|image|picture|scene|frame|view|bin|workspace|group|row)"
_END = r"(?: hand)?(?: side| edge| corner| row| end)?(?: of the " + _WHOLE + ")?"
_VIEWER = r"(?:me|you|us|the camera|the robot)"
_SURFACE = r"(?:table|table ?top|desk|counter|countertop|floor|ground|shelf|bench|workbench)"
# The longest match is taken. Of two as long: conditions, then relations, then orders.
RELATIONS = {
    "left of": rf"{_SIDE}left(?: hand)?(?: side)? of(?! the {_WHOLE} $)",
    "right of": rf"{_SIDE}right(?: hand)?(?: side)? of(?! the {_WHOLE} $)",
    "nearest": r"(?:nearest|closest|nearer|closer)(?: to)?(?= the )|(?:nearest|closest|closer) to",
    "farthest from": r"(?:farthest|furthest|farther|further|far)(?: away)? from|away from",
    "next to": r"(?:right )?(?:next to|beside|near to|near|close to|adjacent to|alongside)"
    r"|(?:right )?by(?! (?:the|its) (?:handle|rim|side|neck|top|blade) )",
    "behind": r"(?:right )?(?:behind|in back of|beyond)",
    "in front of": r"(?:right )?in front of",
    "between": r"(?:in )?between",
    "above": r"above",
    "below": r"below",
    "under": r"under|underneath|beneath",
    "larger than": r"(?:larger|bigger) than",
    "smaller than": r"smaller than",
    "taller than": r"taller than",
    "shorter than": r"shorter than",
    "longer than": r"longer than",
    "on": r"(?:lying |standing )?(?:on top of|on|atop|upon)",
    "in": r"(?:lying |standing )?(?:inside of|inside|in|within|out of|from)",
}
_HOLDER = r"(?:she|he|they|i|someone|somebody|(?:the|a) (?:person|man|woman|human|user))"
_PLACE_NEXT = r"(?= (?:next|beside|near\w*|close\w*|by|behind|between|in front|to|left|right) )"
CONDITIONS = {
    "free": r"(?:nobody|no one) is (?:holding|using|touching)"
    r"|free|unused|available|unoccupied|unheld",
    "held": _HOLDER + r" (?:(?:is|are|am) holding|holds?)|(?:being )?held(?: by " + _HOLDER + ")?"
    r"|in (?:her|his|their|my|the|a|someones|the persons) hands?",
    "in use": _HOLDER + r" (?:(?:is|are|am) using|uses?)|being used|in use",
    "upside down": r"upside down|inverted|upturned",
    "resting": rf"(?:on|from|off) (?:top of )?(?:the|my|this) {_SURFACE}"
    r"|(?:in|from) the (?:bin|tote)",
    "round": r"(?:round|spherical|circular)(?: shaped)?(?= (?:\w+ )?(?:thing|object|item|one) | $)",
    "cylinder": r"cylinder(?: shaped)?|cylindrical",
    "box": r"(?:rectangular|square|boxy|box shaped)(?= (?:\w+ )?(?:thing|object|item|one) | $)",
    "preferably upright": rf"(?:standing|stands){_PLACE_NEXT}",
    "preferably lying": rf"(?:lying|laying|lies){_PLACE_NEXT}",
    "upright": rf"(?:standing |stands )?upright|(?:standing|stands)(?!{_PLACE_NEXT})(?: up)?",
    "lying": rf"(?:lying|laying|lies)(?!{_PLACE_NEXT})(?: down| flat)?(?: on its side)?"
    r"|on its side|(?:(?:that|which) has )?(?:fallen|fell)(?: over| down)?"
    r"|(?:tipped|knocked) over|toppled",
}
ORDERS = {
    "nearest": rf"(?:nearest|closest|nearer|closer|close|near|next)(?: to)? {_VIEWER}"
    r"|nearest|closest|nearer|closer",
    "frontmost": rf"front ?most|{_SIDE}(?:front|foreground){_END}",
    "backmost": rf"(?:back|rear) ?most|{_SIDE}(?:back|rear|background){_END}",
    "farthest": rf"(?:farthest|furthest|farther|further|far|most distant|distant)(?: away| back)?"
    rf"(?: from {_VIEWER})?|(?:at|on) the far (?:end|side)(?: of the {_WHOLE})?",
    "leftmost": rf"(?:(?:farthest|furthest|closest|most) )?{_SIDE}left(?: ?most)?{_END}",
    "rightmost": rf"(?:(?:farthest|furthest|closest|most) )?{_SIDE}right(?: ?most)?{_END}",
    "highest": r"highest|higher|on top|(?:on|at the) top of the (?:pile|stack|heap)",
    "lowest": r"lowest|at the bottom of the (?:pile|stack|heap)",
    "topmost": rf"(?!on top $){_SIDE}(?:top|upper)(?: ?most)?{_END}",
    "bottommost": rf"{_SIDE}(?:bottom|lower)(?: ?most)?{_END}",
    "middle": rf"{_SIDE}(?:middle|center|centre|central){_END}",
    "largest": r"largest|larger|large|biggest|bigger|big|huge",
    "smallest": r"smallest|smaller|small|little|tiny|tiniest",
    "medium": r"medium(?: size)?|(?:mid|middle) sized?",
    "tallest": r"tallest|taller|tall",
    "shortest": r"shortest|shorter|short",
    "longest": r"longest|longer|long",
    "widest": r"widest|wider|wide|thickest|thicker|thick",
    "thinnest": r"thinnest|thinner|thin|narrowest|narrower|narrow",
}
PARTS = ("top", "bottom", "back", "front", "middle", "center", "centre")
RANKS = {
    word: f"{word}|{number}{word[-2:]}"
    for number, word in enumerate(("first", "second", "third", "fourth", "fifth"), 1)
}
VESSELS = "cup|mug|glass|bowl|plate|dish|pot|pan|jug|pitcher|jar|box|bin|basket|container|vessel"

PURPOSE = (
    r"(?:(?:(?:i|we|you|one) (?:can |could |would )?use|used|good|suitable|meant|designed"
    r"|useful|(?:(?:that|which) )?(?:can|could) be used) )?"
    r"(?:to|for)(?! (?:the|a|an|my|him|her|them|me) )|(?:i|we|you|one) (?:can|could)"
    r"|for (?:me|us|(?:a|the|my) \w+) to(?! the )"
    r"|(?:you|people)(?= \w+(?: \w+){0,3} (?:with|from|in|into|on|out of) $)"
    r"|(?:that|which) can|(?:that|which)(?= (?!(?:is|has|was|glass|says|contains|sits|rests|lies"
    r"|stands|reads|looks) )\w+s )"
)
DETAIL = (
    r"with|(?:that|which) (?:has|says|reads|contains|looks like)|labell?ed|containing|showing"
    r"|titled|marked|about|shaped like|printed with"
)
EXCEPT = (
    r"(?:but |and )?not|other than|except(?: for)?|apart from|aside from|instead of|rather than"
    r"|besides|excluding|but(?= the | a | an )"
)
# None of these may be left over, or it would be taken for part of a name.
REFUSED = {
    "it cannot be seen reliably; ask by name, colour, purpose or place": (
        r"empty|full|filled|clean|dirty|hot|cold|warm|wet|dry|heavy|heavier|lighter(?= \w)|cheap\w*"
        r"|expensive|old|older|new|newer|fresh|ripe|unripe|rotten|broken|open|opened|unopened|closed"
        r"|sealed|favou?rite|mine|his|her|their|(?!chest|nest|vest|test|crest|rest|pest|zest|forest"
        r"|west|digest|harvest)\w+est"
    ),
    "a request knows nothing of earlier ones; describe the object": (
        r"it|its|them|other|another|same|else|last|next|previous|again|different"
    ),
    "ask for one object, without a count or an id": (
        r"and|or|all|both|each|every|two|three|four|five|\d+(?:st|nd|rd|th)?"
        r"|sixth|seventh|eighth|ninth|tenth|six|seven|eight|nine|ten|eleven|twelve|dozen"
        r"|several|many|few|multiple|couple"
    ),
    "people are no landmarks; ask for what is `held`, or name an object": (
        r"me|you|him|she|he|they|i|person|man|woman|people|someone"
    ),
    "say only which object is meant, in the words of docs/words.md": (
        r"put|place|move|throw|drop|leave|avoid|ignore|skip|keep|pour|"
        r"forget|exclude|omit|stop|save|sorry|wait|past|before|after|if|unless|when|than|then|more"
        r"|most|less|least|to|for|at|on|in|into|onto|over|off|from|with|by|around|across|against"
        r"|opposite|facing|touching|holding|outside|among|toward|towards|away|corner|edge|side|row"
        r"|was|were|has|have|do|does|did|be|like|unlike|as|so|because|but|too|how|why|who|where"
    ),
}
# After these verbs a place may be a destination, unless the thing is brought to the speaker.
DESTINATION = (
    r"^(?!.*\b(?:me|us)\b(?!.* closer$)).*\b(?:bring|lift|hold|raise) (?:me )?"
    r"(?:the|an?|my|that|this) (?:(?!(?:is|are|that|which) )\w+ )+?"
    r"(to the (?:left|right|front|back)|next to|beside|near"
    r"|above|below|under|behind|in front of|between|upside down|upright"
    r"|(?:closer|nearer|farther|further|higher|lower))\b"
)
# "The bowl that holds the apple" says what it does now, and not what it is for.
PRESENT_RELATION = r"(holds|carries|supports|covers|hides|touches|blocks|faces) (?:the|an?|my) "
SIGNS = r"[=<>~^|\N{NOT SIGN}\N{NOT EQUAL TO}]|!(?=\w)|(?<!\w)-(?=\w)|\bw/"
NEGATION = (
    r"not|no|non|none|never|nothing|neither|nor|without|cannot|dont|isnt|\w+less(?<!cordless)"
    r"(?<!wireless)(?<!stainless)|minus|sans|nicht|kein\w*|pas|niet|sin|ohne"
)
