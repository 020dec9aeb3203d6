# phangorn.R MATRIX REPLICATES: the CPU seconds of a default ratchet, and bootstrap replicates a
# second with one random addition and SPR each. MATRIX has a taxon and its cells on each line.
suppressMessages(library(phangorn))
arguments <- commandArgs(TRUE)
cells <- as.matrix(read.table(arguments[1], row.names = 1, colClasses = "character"))
data <- phyDat(cells, "USER", levels = setdiff(unique(c(cells)), "?"), ambiguity = "?")
cpu <- function(work) sum(system.time(work)[1:2])
set.seed(1)
search <- function(x) optim.parsimony(random.addition(x), x, trace = 0)
replicates <- as.integer(arguments[2])
cat(cpu(pratchet(data, trace = 0)), replicates / cpu(bootstrap.phyDat(data, search, replicates)))
