# grf's causal forest on the files that estimators.py writes.
arguments <- commandArgs(trailingOnly = TRUE)
table_in <- function(name) unname(as.matrix(read.table(file.path(arguments[1], name))))
train <- table_in("train")
known <- if (arguments[2] == "True") mean(train[, 2]) else NULL
forest <- grf::causal_forest(train[, -(1:2)], train[, 1], train[, 2], W.hat = known, num.threads = 1, seed = 0)
effects <- predict(forest, table_in("test"), num.threads = 1)$predictions
write(format(effects, digits = 10), file.path(arguments[1], "effects"), ncolumns = 1)
