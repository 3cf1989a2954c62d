# One object's posteriors, each in the order of the knowledge base's list.

Tensor name
Tensor shape
Tensor texture
Tensor category
