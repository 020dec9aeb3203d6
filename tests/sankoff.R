# Each character's steps on tree.nwk by phangorn, a line for each file of costs that is named.
# cells.txt has a row for each of the taxa t1, t2, ...: bit s allows state s, and 0 allows all.
suppressMessages(library(phangorn))
tree <- unroot(read.tree("tree.nwk"))
cells <- as.matrix(read.table("cells.txt", colClasses = "character"))
rownames(cells) <- paste0("t", seq_len(nrow(cells)))
for (file in commandArgs(trailingOnly = TRUE)) {
  costs <- as.matrix(read.table(file))
  states <- seq_len(nrow(costs)) - 1
  sets <- 0:(2^length(states) - 1)
  contrast <- outer(sets, states, function(set, state) set == 0 | bitwAnd(set, 2^state) > 0) + 0
  dimnames(contrast) <- list(sets, paste0("s", states))
  data <- phyDat(cells, type = "USER", contrast = contrast)
  cat(sankoff(tree, data, cost = costs, site = "site")[attr(data, "index")], "\n")
}
