// Three H100s, which it lists from bus 3 down to bus 1. NVLink joins 1 and 2; 3 has a MIG instance.
#include "calls.h"

enum { mig_bus = 0x83, unsupported = 3 };

struct pci {
  char legacy[16];
  unsigned domain, bus, device, id, subsystem;
  char bus_id[32];
};

int nvmlInit_v2(void) { return enter(__func__); }
int nvmlShutdown(void) { return enter(__func__); }

int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  snprintf(text, size, "575.57.08");
  return size < 80;
}

int nvmlSystemGetCudaDriverVersion_v2(int* version) {
  *version = 12090;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  ENTER();
  *count = 3;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = HANDLE(3 - index);
  return index == 1 ? enter(__func__) : 0;
}

int nvmlDeviceGetName(void* device, char* text, unsigned size) {
  snprintf(text, size, "NVIDIA H100 on bus %u", BUS(device));
  return size < 96;
}

int nvmlDeviceGetUUID(void* device, char* text, unsigned size) {
  snprintf(text, size, "%s-abc%02x-0000", BUS(device) == mig_bus ? "MIG" : "GPU", BUS(device));
  return size < 96;
}

int nvmlDeviceGetCudaComputeCapability(void* device, int* major, int* minor) {
  ENTER();
  *major = 9;
  *minor = 0;
  return 0;
}

int nvmlDeviceGetMemoryInfo(void* device, uint64_t* total_free_used) {
  ENTER();
  total_free_used[0] = (uint64_t)80 << 30;
  total_free_used[1] = total_free_used[2] = (uint64_t)40 << 30;
  return 0;
}

int nvmlDeviceGetPciInfo_v3(void* device, struct pci* pci) {
  ENTER();
  *pci = (struct pci){.bus = BUS(device), .id = 0x233010de};
  return 0;
}

int nvmlDeviceGetP2PStatus(void* first, void* second, int kind, int* answer) {
  ENTER();
  *answer = kind == 2 && BUS(first) + BUS(second) == 3 ? 0 : 5;
  return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(void* device, unsigned* count) {
  *count = 7;
  return BUS(device) == 3 ? 0 : unsupported;
}

int nvmlDeviceGetMigDeviceHandleByIndex(void* device, unsigned index, void** instance) {
  *instance = HANDLE(mig_bus);
  return index == 4 ? 0 : unsupported;
}
