"""How a study is carried out: its jobs, their keys, and the store of their results."""
