// Build scripts read these lines as text.
#ifndef CUDNN_VERSION
#define CUDNN_MAJOR 9
#define CUDNN_MINOR 19
#define CUDNN_PATCHLEVEL 0
#define CUDNN_VERSION 91900
#endif
