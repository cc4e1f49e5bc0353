"""Wall time and peak memory of every feature, and the ratios that Liftscope is held to."""
