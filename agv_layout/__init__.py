"""Laying out a site: generating its lanes, taking them from other tools, and checking them."""
