// CUDA 12 removed texture references, so that part of tests/textures cannot run natively.
void check_references() {}
