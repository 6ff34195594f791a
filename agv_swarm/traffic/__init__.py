"""Sharing the lanes. Claims keep robots apart, right of way and pushing keep them moving, routes make them quick."""
