/* Query pools and mapped memory, made a page at a time and handed out in blocks. */
#include "runtime/gpu/vulkan/adapter.h"

#if TK_HAS_VULKAN

#include "base/log.h"

enum { MAX_PAGES = 256 }; /* a million slots, in 20 MiB */

/* The host reads every result, so cached memory is best. Vulkan guarantees a coherent type. */
static uint32_t choose_memory(const tracekit_vulkan *vulkan, uint32_t allowed) {
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < vulkan->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = vulkan->memory.memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed ||
            flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD)
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        chosen = TK_MIN(chosen, i);
    }
    return chosen;
}

static struct tk_vulkan_shared *make_buffer(const tracekit_vulkan *vulkan,
                                            struct tk_vulkan_page *page) {
    VkDevice device = vulkan->options.device;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = TK_PAGE_BLOCKS * sizeof(struct tk_vulkan_shared),
                                     .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                                     .sharingMode = vulkan->used_family_count > 1
                                                        ? VK_SHARING_MODE_CONCURRENT
                                                        : VK_SHARING_MODE_EXCLUSIVE,
                                     .queueFamilyIndexCount = vulkan->used_family_count,
                                     .pQueueFamilyIndices = vulkan->used_families};
    VkBuffer buffer;
    if (vulkan->CreateBuffer(device, &info, NULL, &buffer))
        return NULL;
    page->buffer = buffer;
    VkMemoryRequirements needs;
    vulkan->GetBufferMemoryRequirements(device, buffer, &needs);
    const VkMemoryAllocateInfo request = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                          choose_memory(vulkan, needs.memoryTypeBits)};
    VkDeviceMemory memory;
    if (request.memoryTypeIndex == UINT32_MAX ||
        vulkan->AllocateMemory(device, &request, NULL, &memory))
        return NULL;
    page->memory = memory;
    void *mapped;
    if (vulkan->BindBufferMemory(device, buffer, memory, 0) ||
        vulkan->MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped))
        return NULL;
    return mapped;
}

static void free_page(const tracekit_vulkan *vulkan, struct tk_vulkan_page *page) {
    vulkan->DestroyQueryPool(vulkan->options.device, page->pool, NULL);
    vulkan->DestroyBuffer(vulkan->options.device, page->buffer, NULL);
    vulkan->FreeMemory(vulkan->options.device, page->memory, NULL);
    tk_gpu_free(page);
}

static bool add_page(tracekit_vulkan *vulkan) {
    if (!tk_gpu_reserve(&vulkan->free_blocks, (vulkan->page_count + 1) * TK_PAGE_BLOCKS))
        return false;
    struct tk_vulkan_page *page = tk_gpu_allocate(sizeof *page);
    if (!page)
        return false;
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = TK_PAGE_BLOCKS * TK_BLOCK_SLOTS};
    struct tk_vulkan_shared *shared = make_buffer(vulkan, page);
    VkQueryPool pool;
    if (!shared || vulkan->CreateQueryPool(vulkan->options.device, &info, NULL, &pool)) {
        free_page(vulkan, page);
        return false;
    }
    page->pool = pool;
    for (uint32_t i = TK_PAGE_BLOCKS; i--;) {
        page->blocks[i] = (struct tk_vulkan_block){pool,         i * TK_BLOCK_SLOTS, 0,
                                                   page->buffer, i * sizeof *shared, &shared[i]};
        vulkan->free_blocks.items[vulkan->free_blocks.count++] = &page->blocks[i];
    }
    page->next = vulkan->pages;
    vulkan->pages = page;
    vulkan->page_count++;
    return true;
}

struct tk_vulkan_block *tk_vulkan_take_block(tracekit_vulkan *vulkan, bool vital) {
    if (!vulkan->free_blocks.count &&
        !((vital || vulkan->page_count < MAX_PAGES) && add_page(vulkan))) {
        if (!vulkan->warned_full)
            tk_log("Vulkan queries have run out, so some GPU breadcrumbs are not timed; call "
                   "tracekit_vulkan_forget as command buffers are freed");
        vulkan->warned_full = true;
        return NULL;
    }
    struct tk_vulkan_block *block = vulkan->free_blocks.items[--vulkan->free_blocks.count];
    block->used = 0;
    memset(block->shared->markers, 0, sizeof block->shared->markers);
    return block;
}

void tk_vulkan_return_blocks(tracekit_vulkan *vulkan, struct tk_vulkan_blocks *blocks) {
    while (blocks->count)
        vulkan->free_blocks.items[vulkan->free_blocks.count++] = blocks->items[--blocks->count];
}

void tk_vulkan_free_pages(tracekit_vulkan *vulkan) {
    for (struct tk_vulkan_page *page; (page = vulkan->pages);) {
        vulkan->pages = page->next;
        free_page(vulkan, page);
    }
    tk_gpu_free((void *)vulkan->free_blocks.items);
}

#endif
