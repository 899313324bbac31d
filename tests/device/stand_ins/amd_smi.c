// Three MI300Xs in a socket each, which it lists from bus 3 down to bus 1. XGMI joins 1 and 2.
#include "calls.h"

int amdsmi_init(uint64_t flags) { return flags == 2 ? enter(__func__) : 1; }
int amdsmi_shut_down(void) { return enter(__func__); }

int amdsmi_get_socket_handles(uint32_t* count, void** sockets) {
  ENTER();
  if (sockets == NULL) *count = 3;
  for (uint32_t i = 0; sockets != NULL && i < *count; ++i) sockets[i] = HANDLE(3 - i);
  return 0;
}

int amdsmi_get_processor_handles(void* socket, uint32_t* count, void** processors) {
  *count = 1;
  if (processors != NULL) *processors = socket;
  return 0;
}

int amdsmi_get_gpu_bdf_id(void* processor, uint64_t* id) {
  *id = BUS(processor) << 8;
  return 0;
}

int amdsmi_get_gpu_id(void* processor, uint16_t* id) {
  *id = 0x74a1;
  return 0;
}

// A later release may fill a far larger structure.
int amdsmi_get_gpu_asic_info(void* processor, char* info) {
  memset(info, 'x', 2048);
  snprintf(info, 256, "AMD Instinct MI300X on bus %u", BUS(processor));
  return 0;
}

int amdsmi_get_gpu_memory_total(void* processor, int type, uint64_t* bytes) {
  *bytes = type == 0 ? (uint64_t)190 << 30 : 1;
  return 0;
}

int amdsmi_topo_get_link_type(void* first, void* second, uint64_t* hops, int* type) {
  ENTER();
  const int is_xgmi = BUS(first) + BUS(second) == 3;
  *hops = is_xgmi ? 1 : 2;
  *type = is_xgmi ? 2 : 1;
  return 0;
}
