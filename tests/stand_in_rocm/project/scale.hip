#include "light.h"

DEVICE int factor = FACTOR;

DEVICE int scaled(int value) { return value * factor; }
