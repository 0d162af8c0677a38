"""The pointer network (Fernández-González 2023), for any system."""
