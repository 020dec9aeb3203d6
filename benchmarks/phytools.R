# phytools.R TREE CELLS: the CPU seconds of one fitMk. CELLS has a taxon and its state on each line.
suppressMessages(library(phytools))
arguments <- commandArgs(TRUE)
cells <- read.table(arguments[2], row.names = 1)
tree <- read.tree(arguments[1])[[1]]
cat(sum(system.time(fitMk(tree, setNames(cells[[1]], rownames(cells)), model = "ER"))[1:2]))
