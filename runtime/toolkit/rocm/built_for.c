/* Linked into each emulated program, which has no `crosswarp run` to tell the runtime these. */
void crosswarp_built_for(unsigned wave_size, int memcheck, const char* server, const char* session);

__attribute__((constructor(101))) static void tell_runtime(void) {
  crosswarp_built_for(WAVE_SIZE, MEMCHECK, SERVER, SESSION);
}
