// Usage: RUNNER SHADER.spv DEVICE [SLOT...]
// Compiles the entry point `f0` on the first device with DEVICE in its name. Given the shader's 8-byte
// slots, inputs and then results, it runs it and prints them.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define TRY(call) if ((call) < 0) return fprintf(stderr, "failed: %s\n", #call), 2
#define INFO(type, name, ...) &(type){VK_STRUCTURE_TYPE_##name, __VA_ARGS__}
enum { INVOCATIONS = 64, STORAGE = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER };

int main(int argc, char **argv) {
  static uint32_t code[1 << 20];
  FILE *file = argc > 2 ? fopen(argv[1], "rb") : NULL;
  TRY(file ? 0 : -1);
  size_t size = fread(code, 1, sizeof code, file), slots = argc - 3;

  VkInstance instance;
  TRY(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
      .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2)), NULL, &instance));
  VkPhysicalDevice all[16], physical = NULL;
  uint32_t count = 16;
  TRY(vkEnumeratePhysicalDevices(instance, &count, all));
  for (uint32_t i = 0; i < count && !physical; i++) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(all[i], &properties);
    if (strcasestr(properties.deviceName, argv[2])) physical = all[i];
  }
  TRY(physical ? 0 : -1);

  // Older headers lack VK_KHR_shader_float_controls2.
  struct { VkStructureType type; void *next; VkBool32 is_on; } controls = {1000528000};
  const char *extension = "VK_KHR_shader_float_controls2";
  VkPhysicalDeviceFeatures2 *features = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
      INFO(VkPhysicalDevice16BitStorageFeatures, PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
          INFO(VkPhysicalDeviceShaderFloat16Int8Features, PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, &controls)));
  vkGetPhysicalDeviceFeatures2(physical, features);
  features->features.robustBufferAccess = VK_FALSE;
  VkQueueFamilyProperties families[16];
  uint32_t family = 0;
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
  VkDevice device;
  TRY(vkCreateDevice(physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, features, .queueCreateInfoCount = 1,
      .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
          .queueCount = 1, .pQueuePriorities = &(float){1}),
      .enabledExtensionCount = controls.is_on, .ppEnabledExtensionNames = &extension), NULL, &device));

  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkShaderModule module;
  VkPipeline pipeline;
  TRY(vkCreateDescriptorSetLayout(device, INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
      .pBindings = &(VkDescriptorSetLayoutBinding){0, STORAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT}), NULL, &set_layout));
  TRY(vkCreatePipelineLayout(device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
      .pSetLayouts = &set_layout), NULL, &layout));
  TRY(vkCreateShaderModule(device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code), NULL, &module));
  TRY(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
      .stage = *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
          .module = module, .pName = "f0")), NULL, &pipeline));
  if (slots == 0) return 0;

  VkBuffer buffer;
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties kinds;
  VkDeviceMemory memory;
  unsigned long long *words;
  TRY(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = 8 * slots * INVOCATIONS,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT), NULL, &buffer));
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
  uint32_t kind = 0;
  while (!(needs.memoryTypeBits >> kind & 1 && kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) kind++;
  TRY(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, NULL, needs.size, kind), NULL, &memory));
  TRY(vkBindBufferMemory(device, buffer, memory, 0));
  TRY(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&words));
  for (size_t i = 0; i < slots * INVOCATIONS; i++) words[i] = strtoull(argv[3 + i % slots], NULL, 0);

  VkDescriptorPool sets;
  VkDescriptorSet set;
  TRY(vkCreateDescriptorPool(device, INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
      .pPoolSizes = &(VkDescriptorPoolSize){STORAGE, 1}), NULL, &sets));
  TRY(vkAllocateDescriptorSets(device, INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, NULL, sets, 1, &set_layout), &set));
  vkUpdateDescriptorSets(device, 1, INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
      .descriptorType = STORAGE, .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}), 0, NULL);

  VkCommandPool pool;
  VkCommandBuffer commands;
  VkQueue queue;
  TRY(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family), NULL, &pool));
  TRY(vkAllocateCommandBuffers(device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
      .commandBufferCount = 1), &commands));
  TRY(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, NULL)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
      INFO(VkMemoryBarrier, MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT), 0, NULL, 0, NULL);
  TRY(vkEndCommandBuffer(commands));
  vkGetDeviceQueue(device, family, 0, &queue);
  TRY(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), VK_NULL_HANDLE));
  TRY(vkQueueWaitIdle(queue));
  for (size_t i = 0; i < slots; i++) printf("slot %zu: 0x%016llx\n", i, words[i]);
  return 0;
}
