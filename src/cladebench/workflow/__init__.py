"""How a study is carried out: its jobs, their keys, and the store of their results."""

from cladebench.core.startup import spare_the_collector

spare_the_collector()
