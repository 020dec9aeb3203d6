# Milliseconds for the mutual clustering information of a file's first tree with each of the others.
suppressMessages(library(TreeDist))
trees <- ape::read.tree(commandArgs(TRUE)[1])
invisible(MutualClusteringInfo(trees[[2]], trees[[1]]))
cat(1000 * system.time(MutualClusteringInfo(trees[-1], trees[[1]]))[[1]] / (length(trees) - 1))
