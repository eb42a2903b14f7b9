"""What each engine should hold, how delivering it went, and what the engine made of it."""
