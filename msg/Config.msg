# The pipeline node's settings.

string json
