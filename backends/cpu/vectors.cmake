# Highway and OpenMP.
