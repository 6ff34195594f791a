"""An order's life: accepted by witnesses, awarded to one robot, carried, and ended."""
