# oneDNN.
