// Compiles one SPIR-V compute shader with whatever Vulkan driver is selected and prints the
// driver's statistics, then its assembly. Nothing is run, so the driver needs no hardware.
// Usage: compile FILE.spv ENTRY KINDS, where KINDS has a letter per binding of group 0:
// s = storage buffer, u = uniform buffer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        VkResult result = (call);                                                                  \
        if (result < 0) {                                                                          \
            fprintf(stderr, "%s failed: %d\n", #call, result);                                     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define LOAD(name) PFN_##name name = (PFN_##name)vkGetDeviceProcAddr(device, #name)

static VkDevice open_device(void) {
    VkApplicationInfo app = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &app};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    VkPhysicalDevice physical;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    if (count == 0) {
        fprintf(stderr, "the driver offers no device\n");
        exit(1);
    }

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pipelineExecutableInfo = VK_TRUE};
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &feature,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
    VkDevice device;
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
    return device;
}

static VkShaderModule load_module(VkDevice device, const char *path) {
    static uint32_t words[1 << 22];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = fread(words, 1, sizeof words, file),
                                     .pCode = words};
    fclose(file);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, NULL, &module));
    return module;
}

static VkPipelineLayout make_layout(VkDevice device, const char *kinds) {
    uint32_t count = strlen(kinds);
    VkDescriptorSetLayoutBinding *bindings = calloc(count + 1, sizeof *bindings);
    for (uint32_t i = 0; i < count; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){
            i, kinds[i] == 'u' ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = count, .pBindings = bindings};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = 1, .pSetLayouts = &set};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
    return layout;
}

static void print_report(VkDevice device, VkPipeline pipeline) {
    LOAD(vkGetPipelineExecutableStatisticsKHR);
    LOAD(vkGetPipelineExecutableInternalRepresentationsKHR);
    VkPipelineExecutableInfoKHR executable = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                              .pipeline = pipeline};
    uint32_t count = 64;
    VkPipelineExecutableStatisticKHR stats[64] = {0};
    for (uint32_t i = 0; i < count; i++)
        stats[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    CHECK(vkGetPipelineExecutableStatisticsKHR(device, &executable, &count, stats));
    for (uint32_t i = 0; i < count; i++)
        printf("stat\t%s\t%llu\n", stats[i].name, (unsigned long long)stats[i].value.u64);

    count = 8;
    VkPipelineExecutableInternalRepresentationKHR texts[8];
    for (uint32_t i = 0; i < count; i++)
        texts[i] = (VkPipelineExecutableInternalRepresentationKHR){
            VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR,
            .dataSize = 1 << 26, .pData = calloc(1, 1 << 26)};
    CHECK(vkGetPipelineExecutableInternalRepresentationsKHR(device, &executable, &count, texts));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(texts[i].name, "Assembly") == 0) puts(texts[i].pData);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s FILE.spv ENTRY KINDS\n", argv[0]);
        return 2;
    }
    VkDevice device = open_device();
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                 VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = load_module(device, argv[1]),
                  .pName = argv[2]},
        .layout = make_layout(device, argv[3])};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    print_report(device, pipeline);
    return 0;
}
