"""Fuzzy obstacle avoidance with speed feedback.

After Peng, Li and Zhang, "Mobile robot obstacle avoidance based on improved fuzzy algorithm". The rules are our own.
"""
