"""What objects are for, who is using them, and where to grip them, from an RGB-D camera."""

from pkgutil import extend_path

# In a checkout, the generated msg and srv packages are found in the installed copy.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
