"""The live map: what one peer knows of the fleet, in a browser."""
