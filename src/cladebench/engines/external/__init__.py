"""Engines that run other programs: MrBayes, TNT, or a command of the user's."""
