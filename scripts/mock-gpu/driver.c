// A Vulkan driver that passes every call on to lavapipe. On the way it counts work, poses as a GPU, fails on demand,
// and has shaders instrumented for the race check. README.md lists the variables that it reads.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

// summarize.py reads the ledger, and must agree with its layout.
enum { MAX_MODULES = 16384, MAX_VARIABLES = 16 };

// The ledger is a file that all processes of the command map, so it is whole however they end.
static struct Ledger {
    _Atomic int64_t submits, dispatches, workgroups, barriers, copies, copied_bytes, buffers, allocations,
        allocated_bytes, modules, waits;
    // Instrumented shaders write here what they find, in one word for each workgroup variable.
    uint32_t findings[MAX_MODULES][MAX_VARIABLES];
    // Only the sector count writes here. The file is sparse, so the log takes no room otherwise.
    uint32_t log[1 << 23][4];
} *ledger;

static void *lavapipe;
// These are null unless clock.c is preloaded.
static void (*reverse_clock)(void), (*resume_clock)(void);

#define WRAPPED_CALLS(X)                                                                                               \
    X(AllocateMemory) X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CreateBuffer) X(CreateDevice)            \
    X(CreateShaderModule) X(GetDeviceProcAddr) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)          \
    X(QueueSubmit) X(WaitSemaphores)

// Lavapipe's own version of each wrapped call.
static struct {
#define DECLARE(name) PFN_vk##name name;
    WRAPPED_CALLS(DECLARE)
} real;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "mock-gpu: could not %s\n", what);
    abort();
}

__attribute__((constructor)) static void start(void) {
    require(getenv("MOCK_LAVAPIPE") && getenv("MOCK_FOLDER"), "find the settings that scripts/mock-gpu/run makes");
    lavapipe = dlopen(getenv("MOCK_LAVAPIPE"), RTLD_NOW);
    require(lavapipe, "load lavapipe");
    reverse_clock = dlsym(RTLD_DEFAULT, "mock_reverse_clock");
    resume_clock = dlsym(RTLD_DEFAULT, "mock_resume_clock");

    char path[4096];
    snprintf(path, sizeof path, "%s/ledger", getenv("MOCK_FOLDER"));
    int file = open(path, O_RDWR | O_CREAT, 0600);
    require(file >= 0 && ftruncate(file, sizeof *ledger) == 0, "create the ledger");
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(ledger != MAP_FAILED, "map the ledger");
    close(file);
}

// Whether `variable` holds a number of submits, and more than that many have been made.
static bool is_past(const char *variable) {
    const char *limit = getenv(variable);
    return limit && ledger->submits > atol(limit);
}

// Lets a test wait for an event, by appending its name to the file in MOCK_EVENTS.
static void announce(const char *event) {
    const char *path = getenv("MOCK_EVENTS");
    if (!path) return;
    FILE *file = fopen(path, "a");
    require(file, "open the file of events");
    fprintf(file, "%s\n", event);
    fclose(file);
}

static VkResult CreateDevice(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *device) {
    announce("open");
    while (getenv("MOCK_HANG")) pause();
    return real.CreateDevice(adapter, info, allocator, device);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence) {
    ledger->submits++;
    if (is_past("MOCK_LOSE")) {
        announce("fault");
        return VK_ERROR_DEVICE_LOST;
    }
    announce("submit");
    if (reverse_clock) reverse_clock();
    VkResult result = real.QueueSubmit(queue, count, submits, fence);
    if (resume_clock) resume_clock();
    return result;
}

static VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    ledger->waits++;
    if (reverse_clock) reverse_clock();
    VkResult result = real.WaitSemaphores(device, info, timeout);
    if (resume_clock) resume_clock();
    if (!is_past("MOCK_LOSE_IN_WAIT")) return result;
    announce("fault");
    return VK_ERROR_DEVICE_LOST;
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    int64_t workgroups = (int64_t)x * y * z;
    ledger->dispatches++;
    ledger->workgroups += workgroups;
    if (getenv("MOCK_LOG")) fprintf(stderr, "mock-gpu: a dispatch of %ld workgroups\n", workgroups);
    bool spoiled = getenv("MOCK_SPOIL") && x > 1;
    if (getenv("MOCK_SKIP") || is_past("MOCK_SKIP_AFTER") || spoiled) {
        announce("fault");
        return;
    }
    real.CmdDispatch(commands, x, y, z);
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                               VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                               uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                               const VkImageMemoryBarrier *images) {
    ledger->barriers++;
    real.CmdPipelineBarrier(commands, before, after, flags, memory_count, memory, buffer_count, buffers, image_count,
                            images);
}

static void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target, uint32_t count,
                          const VkBufferCopy *regions) {
    ledger->copies += count;
    for (uint32_t index = 0; index < count; index++) ledger->copied_bytes += regions[index].size;
    real.CmdCopyBuffer(commands, source, target, count, regions);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                               const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    ledger->allocations++;
    ledger->allocated_bytes += info->allocationSize;
    return real.AllocateMemory(device, info, allocator, memory);
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkBuffer *buffer) {
    ledger->buffers++;
    return real.CreateBuffer(device, info, allocator, buffer);
}

// Has instrument.py rewrite the code of module `number`. The caller frees the new code.
static VkShaderModuleCreateInfo instrument(VkShaderModuleCreateInfo info, int64_t number) {
    require(number < MAX_MODULES, "instrument so many shaders");
    char path[4096], command[128];
    snprintf(path, sizeof path, "%s/%ld.spv", getenv("MOCK_FOLDER"), number);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(info.pCode, info.codeSize, 1, file) == 1 && fclose(file) == 0, "write a shader");

    snprintf(command, sizeof command, "python3 -B \"$MOCK_INSTRUMENT\" \"$MOCK_FOLDER/%ld.spv\" %lu", number,
             (uintptr_t)ledger->findings[number]);
    require(system(command) == 0, "instrument a shader");

    file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "open an instrumented shader");
    info.codeSize = ftell(file);
    rewind(file);
    uint32_t *code = malloc(info.codeSize);
    require(code && fread(code, info.codeSize, 1, file) == 1, "read an instrumented shader");
    fclose(file);
    info.pCode = code;
    return info;
}

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    int64_t number = ledger->modules++;
    if (!getenv("MOCK_INSTRUMENT")) return real.CreateShaderModule(device, info, allocator, module);
    VkShaderModuleCreateInfo instrumented = instrument(*info, number);
    VkResult result = real.CreateShaderModule(device, &instrumented, allocator, module);
    free((void *)instrumented.pCode);
    return result;
}

static void pose(VkPhysicalDeviceProperties *properties) {
    const char *vendor = getenv("MOCK_VENDOR");
    if (!vendor) return;
    properties->vendorID = strtol(vendor, NULL, 16);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice adapter, VkPhysicalDeviceProperties *properties) {
    real.GetPhysicalDeviceProperties(adapter, properties);
    pose(properties);
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice adapter, VkPhysicalDeviceProperties2 *properties) {
    real.GetPhysicalDeviceProperties2(adapter, properties);
    pose(&properties->properties);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

// The wrapper of the call `name` if there is one, and otherwise lavapipe's `function` itself.
static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction function) {
#define WRAP(call)                                                                                                     \
    if (function && strcmp(name, "vk" #call) == 0) {                                                                   \
        real.call = (PFN_vk##call)function;                                                                            \
        return (PFN_vkVoidFunction)call;                                                                               \
    }
    WRAPPED_CALLS(WRAP)
    return function;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    return wrap(name, real.GetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    // The loader would otherwise get lavapipe's entry points, and go round this driver.
    if (strncmp(name, "vk_icd", strlen("vk_icd")) == 0) return NULL;
    PFN_vkGetInstanceProcAddr find = dlsym(lavapipe, __func__);
    return wrap(name, find(instance, name));
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
    PFN_vkGetInstanceProcAddr find = dlsym(lavapipe, __func__);
    return wrap(name, find(instance, name));
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    // Later versions add entry points that this driver lacks.
    if (*version > 5) *version = 5;
    VkResult (*negotiate)(uint32_t *) = dlsym(lavapipe, __func__);
    return negotiate(version);
}
