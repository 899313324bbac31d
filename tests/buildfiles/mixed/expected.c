int expected(int index) {
  const int class = 3; /* A C++ compiler would refuse this name. */
  return class * index;
}
